// What the timeline draws of the heap: stacked bands by line or by tag, and the rate of calls.
import { spanOfThread } from "./processes.js";
import { CELL_LENGTH, bucketTime, chosenThreads } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Scope, Selection } from "./selection.js"
 * @import { Track } from "./types.js"
 *
 * @typedef {Pick<Scope, "process" | "thread" | "tag">} Whose
 *
 * @typedef {{values: Float64Array, variances?: Float64Array}} Curve By bucket.
 *
 * @typedef {object} Band
 * @property {string} label
 * @property {string} meaning
 * @property {string} colour
 * @property {number[]} values
 * @property {number[]} [variances] in a sampled log
 * @property {["line" | "tag" | "process", number]} [pick] what a click on it chooses
 *
 * @typedef {object} Stack Values are bytes, or else calls per second.
 * @property {number[]} times
 * @property {Band[]} bands the lowest first
 * @property {Band[]} [states] they cut across the bands
 * @property {number[]} [isEstimate] only where the times are those of readings
 * @property {boolean} [isRate]
 */

export const BAND_COLOURS = ["line-0", "line-1", "line-2", "line-3", "line-4", "line-5"];
const VISIBLE_ONE_IN = 200;

/** A sampled rate is averaged over enough time to hold about so many samples. */
const SAMPLES_PER_RATE = 25;

/** Where a track has its line and its tag. */
const KEYS = /** @type {const} */ ({ line: 1, tag: 6 });

/** @param {Profile} profile */
export function bucketMiddles(profile) {
    return Array.from(
        { length: profile.bucketCount },
        (_, bucket) => (bucketTime(profile, bucket) + bucketTime(profile, bucket + 1)) / 2,
    );
}

/**
 * @param {Profile} profile
 * @param {Whose} whose
 * @returns {Track[]}
 */
function chosenTracks(profile, whose) {
    const isChosen = chosenThreads(profile, whose);
    return profile.callers.tracks.filter(
        (track) => isChosen[track[3]] && (whose.tag < 0 || track[KEYS.tag] === whose.tag),
    );
}

/**
 * What each line or tag held at the heap's peak within each bucket, so that no spike is lost.
 * @param {Profile} profile
 * @param {Whose} whose
 * @param {"line" | "tag"} by
 * @param {Selection | null} sampled the whole run, if the log is sampled
 * @returns {Curve[]}
 */
export function heldBy(profile, whose, by, sampled) {
    const count = profile.bucketCount;
    const steps = profile[`${by}s`].map(() => new Float64Array(count + 1));
    for (const track of chosenTracks(profile, whose)) {
        const [, , , thread, cells] = track;
        const values = steps[track[KEYS[by]]];
        const end = spanOfThread(profile, thread).last + 1;
        for (let i = 0; i < cells.length; i += CELL_LENGTH) {
            values[cells[i]] += cells[i + 5];
            values[cells[i] + 1] += cells[i + 4] - cells[i + 5];
            values[end] -= cells[i + 4];
        }
    }
    for (const values of steps)
        for (let bucket = 1; bucket < count; bucket++) values[bucket] += values[bucket - 1];
    return steps.map((all, i) => {
        const values = all.subarray(0, count);
        if (!sampled?.variances) return { values };
        const { bytes } = sampled[`${by}s`][i];
        const perByte = bytes ? sampled.variances[`${by}s`][i].bytes / bytes : profile.sampleIntervalBytes;
        return { values, variances: values.map((value) => value * perByte) };
    });
}

/**
 * One sample can stand for thousands of calls, and would be a spike in its own bucket. So a line's rate is averaged,
 * though never beyond its first and last sample.
 * @param {Profile} profile
 * @param {Float64Array} rates
 * @param {number} calls of the whole run
 * @param {number} variance of those
 * @returns {Curve}
 */
function averaged({ bucketNs }, rates, calls, variance) {
    const busy = [...rates.keys()].filter((i) => rates[i] > 0);
    const [first, end] = [busy[0], busy[busy.length - 1] + 1];
    const samples = calls ** 2 / variance;
    const width = Math.min(Math.ceil(((end - first) * SAMPLES_PER_RATE) / samples) || 1, end - first);
    const sums = [0];
    for (const rate of rates) sums.push(sums[sums.length - 1] + rate);
    const values = rates.map((_, i) => {
        const from = Math.min(Math.max(i - (width >> 1), first), end - width);
        return i >= first && i < end ? (sums[from + width] - sums[from]) / width : 0;
    });
    const seconds = (width * bucketNs) / 1e9;
    return { values, variances: values.map((rate) => rate && (rate * variance) / calls / seconds) };
}

/**
 * Calls per second in each bucket.
 * @param {Profile} profile
 * @param {Whose} whose
 * @param {Selection | null} sampled the whole run, if the log is sampled
 * @returns {Curve[]}
 */
export function ratesByLine(profile, whose, sampled) {
    const rates = profile.lines.map(() => new Float64Array(profile.bucketCount));
    for (const [, line, , , cells] of chosenTracks(profile, whose))
        for (let i = 0; i < cells.length; i += CELL_LENGTH)
            rates[line][cells[i]] += (cells[i + 1] * 1e9) / profile.bucketNs;
    return rates.map((values, i) =>
        sampled?.variances
            ? averaged(profile, values, sampled.lines[i].calls, sampled.variances.lines[i].calls)
            : { values },
    );
}

/**
 * @param {Profile} profile
 * @param {ArrayLike<number>[]} curves
 */
export function sumOf(profile, curves) {
    const sums = new Array(profile.bucketCount).fill(0);
    for (const values of curves)
        for (let bucket = 0; bucket < sums.length; bucket++) sums[bucket] += values[bucket];
    return /** @type {number[]} */ (sums);
}

/**
 * @param {Profile} profile
 * @param {Curve[]} curves
 * @returns {Pick<Band, "values" | "variances">}
 */
export function joinCurves(profile, curves) {
    const variances = curves.flatMap((curve) => (curve.variances ? [curve.variances] : []));
    const values = curves.map((curve) => curve.values);
    return { values: sumOf(profile, values), variances: sumOf(profile, variances) };
}

/**
 * The largest curves, and the rest as one. The steadiest lie lowest, so that growth shows as a slope of its own.
 * @param {Profile} profile
 * @param {Curve[]} curves
 * @param {"line" | "tag"} by
 * @param {number} [blamed]
 * @returns {Stack}
 */
export function stackCurves(profile, curves, by, blamed) {
    const ranked = curves
        .map(({ values }, index) => {
            const high = values.reduce((most, value) => Math.max(most, value), 0);
            return {
                index,
                high,
                mean: values.reduce((sum, value) => sum + value, 0) / values.length,
            };
        })
        .filter(({ high }) => high > 0)
        .sort((a, b) => b.high + b.mean - a.high - a.mean);
    const top = ranked.filter(
        ({ high, index }, rank) =>
            (rank < BAND_COLOURS.length || index === blamed) && high * VISIBLE_ONE_IN > ranked[0].high,
    );
    const colours = [...BAND_COLOURS];
    /** @type {Band[]} */
    const bands = top
        .map((entry) => ({ ...entry, colour: entry.index === blamed ? "blamed" : (colours.shift() ?? "") }))
        .sort((a, b) => b.mean / b.high - a.mean / a.high)
        .map(({ index, colour }) => {
            const line = by === "line" ? profile.lines[index] : null;
            const meaning = line ? line.text || line.location.fullName : "";
            return {
                label: line?.place ?? profile.tags[index],
                meaning,
                colour,
                pick: [by, index],
                ...joinCurves(profile, [curves[index]]),
            };
        });
    const rest = ranked.filter((entry) => !top.includes(entry)).map(({ index }) => curves[index]);
    if (rest.length)
        bands.push({ label: `other ${by}s`, meaning: "", colour: "remainder", ...joinCurves(profile, rest) });
    return { times: bucketMiddles(profile), bands };
}

/**
 * A lower bound of the most that a scope's blocks ever took: they are known only at each bucket's peak and end.
 * @param {Profile} profile
 * @param {Scope} scope
 */
export function ownPeak(profile, scope) {
    const [atPeaks, atEnds] = [0, 0].map(() => new Float64Array(profile.bucketCount));
    for (const [, , , , cells] of chosenTracks(profile, scope))
        for (let i = 0; i < cells.length; i += CELL_LENGTH) {
            atEnds[cells[i]] += cells[i + 4];
            atPeaks[cells[i]] += cells[i + 5];
        }
    let [live, most] = [0, 0];
    for (let bucket = 0; bucket < scope.to; bucket++) {
        if (bucket >= scope.from) most = Math.max(most, live + atPeaks[bucket], live + atEnds[bucket]);
        live += atEnds[bucket];
    }
    return most;
}
