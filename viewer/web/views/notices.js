// The strip beneath the header: what the page was made of, where that is not simply the whole run.
import { COMPARED, baselineOf } from "../model/baseline.js";
import { wholeScope } from "../model/selection.js";
import { formatBytes, formatCount, formatMoment } from "../model/units.js";
import { fill, html, link } from "./dom.js";
import { fact, gainMark } from "./figures.js";

/**
 * @import { Baseline } from "../model/types.js"
 * @import { App, View } from "./dom.js"
 */

const TOTAL_WORDS = ["calls", "requested", "peak heap", "at end", "peak RSS"];

/** @param {App} app */
function filterSentence(app) {
    const { filter, focus, calls } = app.profile;
    if (!filter && !focus) return null;
    const options = [filter && `--filter “${filter}”`, focus && `--focus “${focus}”`]
        .filter(Boolean)
        .join(" and ");
    const kept = app.wholeRunOf(-1).totals.calls;
    const count = kept
        ? `${formatCount(kept)} of the ${formatCount(calls)} allocations match`
        : `None of the ${formatCount(calls)} allocations matches`;
    return `${count} ${options}. The header, the verdict and RSS count them all.`;
}

/** @param {App} app */
function scopeSentences(app) {
    const { hasRange, hasSomeProcesses, startNs, endNs } = app.profile;
    return [
        hasRange && `This page covers only ${formatMoment(startNs)} to ${formatMoment(endNs)} of the run.`,
        hasSomeProcesses && "It has only the processes that --process chose.",
        filterSentence(app),
    ].filter(Boolean);
}

/**
 * @param {App} app
 * @param {Baseline} baseline
 */
function comparison(app, { name, verdict, before, after, unlisted }) {
    const totals = after.map((value, i) => {
        const metric = COMPARED[i] ?? "rss";
        const text = (metric === "calls" ? formatCount : formatBytes)(value);
        return fact(text, ` ${TOTAL_WORDS[i]}`, gainMark(value - before[i], metric) ?? ", as before");
    });
    return html(
        "p",
        "comparison",
        html("span", "", "Against ", html("b", "", name), verdict && ` (${verdict})`, ":"),
        ...totals,
        unlisted > 0 && html("span", "", `${formatCount(unlisted)} small changes are not marked.`),
        !baselineOf(app.profile, app.state) &&
            link(app, "", wholeScope(app.profile), "Changes are marked only for the whole run"),
    );
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createNotices(app) {
    const { baseline } = app.profile;
    const sentences = scopeSentences(app).join(" ");
    const element = html("div", "notices");
    element.hidden = !sentences && !baseline;
    const draw = () =>
        fill(element, sentences && html("p", "scope", sentences), baseline && comparison(app, baseline));
    return { element, draw };
}
