// The figures of a range of buckets and a choice of threads: what `heapprof report --from --to` gives for it.
import { chosenProcess, spanOfThread } from "./processes.js";
import { formatBytes, formatCount } from "./units.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Process, Track } from "./types.js"
 *
 * @typedef {"calls" | "bytes" | "peak" | "live" | "short"} Metric
 * @typedef {Record<Metric, number>} Figures
 * @typedef {{from: number, to: number, process: number, thread: number, tag: number}} Scope
 *   `to` is not included; -1 is all
 * @typedef {{lines: Figures[], tags: Figures[], totals: Figures}} Sums
 *
 * @typedef {object} Extent Which blocks and moments a scope stands for.
 * @property {number} from
 * @property {number} to
 * @property {number} tag
 * @property {boolean[]} hasThread whether it was chosen, and its process ran in the range
 * @property {number} peaking the process that peaks are taken from: the one with the highest heap in the range
 * @property {number} largest the one with the most RSS in the range
 * @property {number} peakBucket
 * @property {number} peakRssBytes
 *
 * @typedef {Extent & Sums & {variances: Sums | null}} Selection It has variances if the log is sampled.
 * @typedef {(profile: Profile, extent: Extent, track: Track) => Figures} Measure
 */

export const CELL_LENGTH = 6;

/** @type {Record<Metric, {label: string, meaning: string, format: (value: number) => string}>} */
export const METRICS = {
    calls: { label: "Calls", meaning: "Calls", format: formatCount },
    bytes: { label: "Bytes", meaning: "Bytes requested", format: formatBytes },
    peak: { label: "At peak", meaning: "Bytes held at the heap's peak", format: formatBytes },
    live: { label: "Live at end", meaning: "Bytes held at the end of the range", format: formatBytes },
    short: {
        label: "Short-lived",
        meaning: "Blocks freed within their thread's next 16 calls",
        format: formatCount,
    },
};

export const METRIC_NAMES = /** @type {Metric[]} */ (Object.keys(METRICS));

/** @returns {Figures} */
export function noFigures() {
    return { calls: 0, bytes: 0, peak: 0, live: 0, short: 0 };
}

/**
 * When a bucket starts, kept within the run.
 * @param {Profile} profile
 * @param {number} bucket
 */
export function bucketTime(profile, bucket) {
    return Math.min(Math.max(profile.originNs + bucket * profile.bucketNs, profile.startNs), profile.endNs);
}

/**
 * @param {Profile} profile
 * @param {number} timeNs
 */
export function bucketAt(profile, timeNs) {
    const bucket = Math.floor((timeNs - profile.originNs) / profile.bucketNs);
    return Math.min(Math.max(bucket, 0), profile.bucketCount - 1);
}

/**
 * Whether each thread is within the chosen process and thread.
 * @param {Profile} profile
 * @param {Pick<Scope, "process" | "thread">} scope
 */
export function chosenThreads(profile, { process, thread }) {
    return profile.threads.map((candidate, index) =>
        thread >= 0 ? index === thread : process < 0 || candidate.process === process,
    );
}

/**
 * @param {Process} process
 * @param {Scope} scope
 */
function highsOf({ first, last, peaks, rss }, { from, to }) {
    const highs = { rssBytes: -1, peakBytes: -1, bucket: -1 };
    for (let bucket = Math.max(from, first); bucket < Math.min(to, last + 1); bucket++) {
        highs.rssBytes = Math.max(highs.rssBytes, rss[bucket - first]);
        if (peaks[bucket - first] >= highs.peakBytes) {
            highs.peakBytes = peaks[bucket - first];
            highs.bucket = bucket;
        }
    }
    return highs;
}

/**
 * @param {Profile} profile
 * @param {Scope} scope
 */
function findPeaks(profile, scope) {
    const only = chosenProcess(profile, scope);
    const found = { peaking: -1, largest: -1, peakBucket: -1, peakRssBytes: 0 };
    let peakBytes = -1;
    profile.processes.forEach((process, index) => {
        if (only >= 0 && index !== only) return;
        const highs = highsOf(process, scope);
        if (highs.peakBytes > peakBytes) {
            peakBytes = highs.peakBytes;
            found.peaking = index;
            found.peakBucket = highs.bucket;
        }
        if (found.largest < 0 || highs.rssBytes > found.peakRssBytes) {
            found.largest = index;
            found.peakRssBytes = Math.max(highs.rssBytes, 0);
        }
    });
    return found;
}

/** @type {Measure} */
export function trackFigures(profile, selection, [, , , thread, cells, crossings, tag]) {
    const { from, to } = selection;
    const figures = noFigures();
    if (!selection.hasThread[thread] || (selection.tag >= 0 && tag !== selection.tag)) return figures;
    const peakBucket = profile.threads[thread].process === selection.peaking ? selection.peakBucket : -1;
    for (let i = 0; i < cells.length && cells[i] < to; i += CELL_LENGTH) {
        if (cells[i] >= from) {
            figures.calls += cells[i + 1];
            figures.bytes += cells[i + 2];
            figures.short += cells[i + 3];
        }
        figures.live += cells[i + 4];
        if (cells[i] <= peakBucket) figures.peak += cells[cells[i] < peakBucket ? i + 4 : i + 5];
    }
    for (let i = 0; i < crossings.length; i += 3)
        if (crossings[i] >= from && crossings[i + 1] < to) figures.short += crossings[i + 2];
    return figures;
}

/**
 * @param {Figures} sum
 * @param {Figures} figures
 */
function addFigures(sum, figures) {
    sum.calls += figures.calls;
    sum.bytes += figures.bytes;
    sum.peak += figures.peak;
    sum.live += figures.live;
    sum.short += figures.short;
}

/**
 * @param {Profile} profile
 * @param {Extent} extent
 * @param {Measure} measure
 * @returns {Sums}
 */
function sumTracks(profile, extent, measure) {
    const sums = {
        lines: profile.lines.map(noFigures),
        tags: profile.tags.map(noFigures),
        totals: noFigures(),
    };
    for (const track of profile.callers.tracks) {
        const figures = measure(profile, extent, track);
        addFigures(sums.lines[track[1]], figures);
        addFigures(sums.tags[track[6]], figures);
        addFigures(sums.totals, figures);
    }
    return sums;
}

/**
 * @param {Profile} profile
 * @returns {Scope}
 */
export function wholeScope(profile) {
    return { from: 0, to: profile.bucketCount, process: -1, thread: -1, tag: -1 };
}

/**
 * @param {Profile} profile
 * @param {Scope} scope
 * @returns {Selection}
 */
export function select(profile, scope) {
    const { from, to, tag } = scope;
    const hasThread = chosenThreads(profile, scope).map((isChosen, thread) => {
        const { first, last } = spanOfThread(profile, thread);
        return isChosen && first < to && last >= from;
    });
    const extent = { from, to, tag, hasThread, ...findPeaks(profile, scope) };
    const variances = profile.varianceOf && sumTracks(profile, extent, profile.varianceOf);
    return { ...extent, ...sumTracks(profile, extent, trackFigures), variances };
}
