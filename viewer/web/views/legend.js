// The timeline's legend, which reads one moment.
import { processCount, processName, shownAccount, shownDiagnosis, shownProcess } from "../model/processes.js";
import { bucketAt, bucketTime } from "../model/selection.js";
import { processState } from "../model/state.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { action, html, placeLabel } from "./dom.js";
import { errorMark } from "./figures.js";

/**
 * @import { Curves } from "../model/curves.js"
 * @import { Band } from "../model/history.js"
 * @import { App, Child } from "./dom.js"
 */

/**
 * @param {number[]} times
 * @param {number} timeNs
 */
function lastBy(times, timeNs) {
    return Math.max(times.filter((time) => time <= timeNs).length - 1, 0);
}

/**
 * At rest, the legend reads the moment of the diagnosis, or else the highest point of the range.
 * @param {App} app
 * @param {Curves} curves
 */
function restingBucket({ profile, state, selection }, { rates, rss, stack }) {
    const highest = (/** @type {number[]} */ values) =>
        values.indexOf(Math.max(...values.slice(state.from, state.to)), state.from);
    if (stack.isRate) return highest(rates.values);
    if (state.chart === "processes" || (state.chart === "rss" && !stack.isEstimate))
        return highest(
            stack.times.map((_, i) => stack.bands.reduce((sum, { values }) => sum + values[i], 0)),
        );
    const momentNs = shownAccount(profile, state)?.momentNs ?? -1;
    const isInRange =
        momentNs >= bucketTime(profile, state.from) && momentNs <= bucketTime(profile, state.to);
    if (isInRange && shownDiagnosis(profile, state).verdict !== "spike") return -1;
    return state.chart === "rss" && rss ? highest(rss.values) : Math.max(selection.peakBucket, state.from);
}

/**
 * @param {App} app
 * @param {Pick<Band, "label" | "meaning" | "colour" | "pick">} band
 * @param {Child[]} figure
 */
function row(app, { label, meaning, colour, pick }, ...figure) {
    const parts = [html("i", `swatch ${colour}`), placeLabel(label), html("b", "amount", ...figure)];
    if (!pick) return html("div", { title: meaning }, ...parts);
    const [key, index] = pick;
    const isChosen = app.state[key] === index;
    const change =
        key === "process"
            ? processState(app.profile, index)
            : { [key]: key === "tag" && isChosen ? -1 : index };
    return action(app, `legend-${index}`, change, { title: meaning, "aria-pressed": isChosen }, ...parts);
}

/**
 * @param {App} app
 * @param {Curves} curves
 * @param {number} at
 */
function caption({ profile, state }, { stack }, at) {
    const isOneOfMany = state.chart === "rss" && processCount(profile) > 1;
    const whose = isOneOfMany ? ` in ${processName(profile.processes[shownProcess(profile, state)])}` : "";
    const isEstimate = stack.isEstimate?.[at];
    const title = isEstimate ? "The heap's pages were not counted at this reading" : undefined;
    return html(
        "p",
        { class: "faint", title },
        `At ${formatDuration(stack.times[at])}${whose}${isEstimate ? ", estimated" : ""}`,
    );
}

/**
 * @param {App} app
 * @param {Curves} curves
 * @param {number} cursor the bucket to read, or -1
 * @returns {Child[]}
 */
export function legendRows(app, curves, cursor) {
    const { profile, state } = app;
    const { stack, rss, rates } = curves;
    const pointed = cursor >= 0 ? cursor : restingBucket(app, curves);
    const timeNs =
        pointed >= 0 ? bucketTime(profile, pointed + 1) : (shownAccount(profile, state)?.momentNs ?? 0);
    const bucket = pointed >= 0 ? pointed : bucketAt(profile, timeNs);
    const at = stack.isEstimate ? lastBy(stack.times, timeNs) : bucket;
    const bands = stack.bands.map((band) => {
        const value = band.values[at];
        return row(
            app,
            band,
            (stack.isRate ? formatCount : formatBytes)(value),
            errorMark(value, band.variances?.[at]),
        );
    });
    const sum = stack.bands.reduce((bytes, { values }) => bytes + values[at], 0);
    const total = stack.isEstimate ? sum : rss?.values[bucket];
    const summing = {
        label: "sum of RSS",
        meaning: "Pages that processes share count in each of them",
        colour: "",
    };
    const rating = profile.sampleIntervalBytes
        ? {
              label: "calls/s, averaged",
              meaning: "Over enough time to hold some samples of each line",
              colour: "rate",
          }
        : { label: "calls/s", meaning: "", colour: "rate" };
    return [
        caption(app, curves, at),
        total !== undefined &&
            stack.bands[0]?.label !== "RSS" &&
            row(app, { label: "RSS", meaning: "", colour: "dashes" }, formatBytes(total)),
        state.chart === "processes" && row(app, summing, formatBytes(sum)),
        ...bands.reverse(),
        ...(stack.states ?? []).map((band) => row(app, band, formatBytes(band.values[at]))),
        row(
            app,
            rating,
            formatCount(rates.values[bucket]),
            errorMark(rates.values[bucket], rates.variances?.[bucket]),
        ),
    ];
}
