// The flame graph of stacks, with the outermost frames at the top.
import { COMPARED, baselineOf, gainOf, trackGains } from "../model/baseline.js";
import { boxValues, calleeFlame, callerFlame, searchFlame, trackValues } from "../model/flame.js";
import { formatError } from "../model/sampling.js";
import { METRICS, METRIC_NAMES } from "../model/selection.js";
import { hasOwnCode } from "../model/state.js";
import { formatShare } from "../model/units.js";
import { action, choice, fill, html, remembered } from "./dom.js";
import { errorMark, gainMark } from "./figures.js";
import { FlameBoxes } from "./flame_boxes.js";

/**
 * @import { Box, Flame } from "../model/flame.js"
 * @import { Metric, Selection } from "../model/selection.js"
 * @import { App, View } from "./dom.js"
 */

/** Even a slight change gets a tint that can be seen. */
const LEAST_TINT = 0.15;

/**
 * @param {App} app
 * @param {Flame} flame
 * @param {Selection} selection
 * @param {Metric} metric
 */
function measure({ profile, state }, flame, selection, metric) {
    const { varianceOf } = profile;
    const ofTracks = trackValues(profile, flame, selection, metric);
    const variancesOfTracks = varianceOf && trackValues(profile, flame, selection, metric, varianceOf);
    const baseline = COMPARED.includes(metric) ? baselineOf(profile, state) : null;
    const gains = baseline && boxValues(flame, trackGains(baseline, flame.tracks, ofTracks, metric));
    // The lines that are gone have no box, and count only here.
    if (baseline && gains) gains[0] = gainOf(baseline, metric);
    const variances = variancesOfTracks && boxValues(flame, variancesOfTracks);
    return { ofTracks, variancesOfTracks, values: boxValues(flame, ofTracks), variances, gains };
}

/**
 * @param {HTMLElement} element
 * @param {number} value
 * @param {number} gain
 */
function tint(element, value, gain) {
    const share = Math.abs(gain) / Math.max(value, value - gain);
    element.classList.add("compared", Math.abs(gain) < 0.5 ? "same" : gain > 0 ? "grew" : "shrank");
    element.style.setProperty("--tint", `${Math.round((LEAST_TINT + (1 - LEAST_TINT) * share) * 100)}%`);
}

/** @param {Box} box */
function whereabouts({ location, kind, name }) {
    const place =
        kind === "line" && location
            ? `${location.file}:${location.number}`
            : location?.file || location?.module;
    return [` ${location?.fullName ?? name} `, html("span", "faint", place)];
}

/** @param {App} app */
function controls(app) {
    const { invert, fold, zoom } = app.state;
    const inverting = { "aria-pressed": invert, title: "Start from what allocates" };
    const folding = {
        "aria-pressed": fold,
        title: "Hide the frames of libraries, allocators and async runtimes",
    };
    return [
        choice(app, "metric", METRIC_NAMES, METRICS),
        action(app, "invert", { invert: !invert, zoom: 0 }, inverting, "Invert"),
        hasOwnCode(app.profile) && action(app, "fold", { fold: !fold, zoom: 0 }, folding, "Fold libraries"),
        zoom > 0 && action(app, "unzoom", { zoom: 0 }, {}, "Reset zoom"),
    ];
}

/**
 * @param {App} app
 * @param {Flame} flame
 * @param {ReturnType<typeof measure>} measured
 */
function search({ profile, state }, flame, { ofTracks, variancesOfTracks, values }) {
    const { isMatch, sum, isPartlyFolded } = searchFlame(profile, flame, ofTracks, state.search);
    const error =
        variancesOfTracks &&
        formatError(sum, searchFlame(profile, flame, variancesOfTracks, state.search).sum);
    const clauses = [
        `The search matches ${METRICS[state.metric].format(sum)}${error ? ` ${error}` : ""} (${formatShare(sum, values[0])})`,
        isPartlyFolded && state.fold && "folded frames included",
        flame.boxes.some(({ kind, id }) => kind === "merged" && values[id] > 0) &&
            "and cannot see into merged stacks",
    ];
    return { isMatch, sentence: `${clauses.filter(Boolean).join(", ")}.` };
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createFlameGraph(app) {
    const toolbar = html("div", "toolbar");
    const picture = new FlameBoxes(app, "zoom");
    const shapeOf = remembered((/** @type {boolean} */ isInverted, /** @type {boolean} */ isFolded) =>
        (isInverted ? callerFlame : calleeFlame)(app.profile, { isFolded }),
    );
    const measureOnce = remembered(measure);
    const draw = () => {
        const { invert, fold, metric } = app.state;
        const flame = shapeOf(invert, fold);
        const measured = measureOnce(app, flame, app.selection, metric);
        const { values, variances, gains } = measured;
        const { label, meaning, format } = METRICS[metric];
        const found = app.state.search.trim() ? search(app, flame, measured) : null;
        const figure = (/** @type {Box} */ { id }) => [
            format(values[id]),
            errorMark(values[id], variances?.[id]),
            gains && gainMark(gains[id], metric),
        ];
        const hint = gains
            ? "Red grew and blue shrank; a line's change is shared out over its stacks, and lines that are gone are only in the table."
            : "Click a box to zoom, or a line to open it.";
        fill(toolbar, ...controls(app));
        picture.draw({
            boxes: flame.boxes,
            values,
            figure,
            description: (box) => [
                html("b", "", ...figure(box), ` (${formatShare(values[box.id], values[0])})`),
                ...whereabouts(box),
            ],
            resting: found?.sentence ?? `Width: ${meaning.toLowerCase()}. ${hint}`,
            absence: `${label}: none in the selection.`,
            identity: [invert, fold, metric, app.state.search].join(),
            isMatch: found?.isMatch,
            decorate: gains ? ({ id }, element) => tint(element, values[id], gains[id]) : undefined,
        });
    };
    return { element: html("div", "pane flame", toolbar, picture.scroller, picture.status), draw };
}
