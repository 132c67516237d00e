// How uncertain the figures of a sampled log are. A line's variance over the whole run is the report's. It is
// shared out over the line's cells by the sizes of their blocks, which set the chance of being sampled.
import { CELL_LENGTH, noFigures, trackFigures } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Measure } from "./selection.js"
 */

/** See docs/sampling.md. */
const BLOCK_OVERHEAD_BYTES = 16;
const DEVIATIONS = 1.96;
const MOST_PERCENT = 999;

/** Keeps a line of blocks that are nearly always sampled from having no share to give. */
const LEAST_VARIANCE_PER_CALL = 1e-9;

/**
 * What the cells of some buckets would have, if each cell's blocks were of one size.
 * @param {Profile} profile
 * @param {number[]} cells
 */
function modelled({ sampleIntervalBytes }, cells, from = 0, to = Infinity) {
    const sums = { calls: 0, bytes: 0, callsVariance: 0, bytesVariance: 0 };
    for (let i = 0; i < cells.length && cells[i] < to; i += CELL_LENGTH) {
        if (cells[i] < from || !cells[i + 1]) continue;
        const size = cells[i + 2] / cells[i + 1];
        const perCall = 1 / Math.expm1((size + BLOCK_OVERHEAD_BYTES) / sampleIntervalBytes);
        const variance = cells[i + 1] * Math.max(perCall, LEAST_VARIANCE_PER_CALL);
        sums.calls += cells[i + 1];
        sums.bytes += cells[i + 2];
        sums.callsVariance += variance;
        sums.bytesVariance += variance * size * size;
    }
    return sums;
}

/**
 * For each line, the factors that bring the model to the line's true variances.
 * @param {Profile} profile
 */
function corrections(profile) {
    const sums = profile.lines.map(() => ({ calls: 0, bytes: 0 }));
    for (const [, line, , , cells] of profile.callers.tracks) {
        const { callsVariance, bytesVariance } = modelled(profile, cells);
        sums[line].calls += callsVariance;
        sums[line].bytes += bytesVariance;
    }
    return profile.lines.map(({ facts }, i) => ({
        calls: facts && sums[i].calls ? (facts.callsVariance ?? 0) / sums[i].calls : 1,
        bytes: facts && sums[i].bytes ? (facts.bytesVariance ?? 0) / sums[i].bytes : 1,
    }));
}

/**
 * A measure that gives each figure's variance; null if the log is exact.
 * @param {Profile} profile
 * @returns {Measure | null}
 */
export function varianceMeasure(profile) {
    if (!profile.sampleIntervalBytes) return null;
    const factors = corrections(profile);
    return (_, extent, track) => {
        const figures = trackFigures(profile, extent, track);
        if (!Object.values(figures).some(Boolean)) return noFigures();
        const factor = factors[track[1]] ?? { calls: 1, bytes: 1 };
        const within = modelled(profile, track[4], extent.from, extent.to);
        const soFar = modelled(profile, track[4], 0, extent.to);
        // Of blocks from before the page's range only the bytes are known, so they are taken to be small.
        const perByte = soFar.bytes
            ? (soFar.bytesVariance * factor.bytes) / soFar.bytes
            : profile.sampleIntervalBytes;
        const calls = within.callsVariance * factor.calls;
        return {
            calls,
            bytes: within.bytesVariance * factor.bytes,
            peak: figures.peak * perByte,
            live: figures.live * perByte,
            short: figures.calls ? (calls * figures.short) / figures.calls : 0,
        };
    };
}

/**
 * "±12%": the range that holds the truth 19 times in 20. "" for a figure that is exact.
 * @param {number} value
 * @param {number} [variance]
 */
export function formatError(value, variance = 0) {
    const error = Math.floor(DEVIATIONS * Math.sqrt(variance));
    if (!(value > 0 && error > 0)) return "";
    return `±${Math.min(Math.max(Math.round((error * 100) / value), 1), MOST_PERCENT)}%`;
}
