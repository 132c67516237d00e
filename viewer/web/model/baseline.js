// The change since a baseline, which is known for each line over the whole run.
import { wholeScope } from "./selection.js";
import { formatBytes, formatCount } from "./units.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Metric, Scope } from "./selection.js"
 * @import { Baseline, Change, Track } from "./types.js"
 */

/**
 * In the order of a change's figures.
 * @type {Metric[]}
 */
export const COMPARED = ["calls", "bytes", "peak", "live"];

/**
 * The baseline, if there is one and the scope is the whole run.
 * @param {Profile} profile
 * @param {Scope} scope
 */
export function baselineOf(profile, scope) {
    const whole = Object.entries(wholeScope(profile));
    return whole.every(([key, value]) => scope[/** @type {keyof Scope} */ (key)] === value)
        ? profile.baseline
        : null;
}

/**
 * @param {Baseline} baseline
 * @returns {Map<number, Change>}
 */
export function changesByLine({ changes }) {
    return new Map(changes.flatMap((change) => change.lines.map((line) => [line, change])));
}

/**
 * @param {Pick<Change, "before" | "after">} change
 * @param {Metric} metric
 */
export function gainOf({ before, after }, metric) {
    const figure = COMPARED.indexOf(metric);
    return figure < 0 ? 0 : after[figure] - before[figure];
}

/**
 * The figure whose total changed by the greatest share. A few bytes at the end are measured against the peak.
 * @param {Baseline} baseline
 */
export function mostChanged(baseline) {
    const share = (/** @type {Metric} */ metric) => {
        const scale = COMPARED.indexOf(metric === "live" ? "peak" : metric);
        return (
            Math.abs(gainOf(baseline, metric)) / Math.max(baseline.before[scale], baseline.after[scale], 1)
        );
    };
    return COMPARED.reduce((best, metric) => (share(metric) > share(best) ? metric : best));
}

/**
 * A baseline has no stacks, so a line's gain is shared out over its tracks by their present values.
 * @param {Baseline} baseline
 * @param {Track[]} tracks
 * @param {number[]} values of each track
 * @param {Metric} metric
 */
export function trackGains(baseline, tracks, values, metric) {
    const changes = changesByLine(baseline);
    return tracks.map(([, line], i) => {
        const change = changes.get(line);
        const after = change?.after[COMPARED.indexOf(metric)];
        return change && after ? (gainOf(change, metric) * values[i]) / after : 0;
    });
}

/**
 * "+1,200" or "−3.5 MiB"; "" for none.
 * @param {number} gain
 * @param {string} metric
 */
export function formatGain(gain, metric) {
    const size = Math.round(Math.abs(gain));
    return size ? `${gain > 0 ? "+" : "−"}${(metric === "calls" ? formatCount : formatBytes)(size)}` : "";
}
