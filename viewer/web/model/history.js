// What the timeline draws: stacked bands of bytes over time, and the rate of calls.
import { CELL_LENGTH, bucketTime, chosenThreads, chosenProcess } from "./selection.js";

/**
 * @import { Process, Profile } from "./data.js"
 * @import { Scope } from "./selection.js"
 *
 * @typedef {Pick<Scope, "process" | "thread">} Who
 * @typedef {{label: string, meaning: string, colour: string, line: number, values: number[]}} Band
 * @typedef {{times: number[], bands: Band[], isEstimate?: boolean[], isRate?: boolean}} Stack
 *   The lowest band comes first. Values are bytes, or else calls per second.
 */

const LINE_COLOURS = ["line-0", "line-1", "line-2", "line-3", "line-4", "line-5"];
const TOP_LINES = LINE_COLOURS.length;
const VISIBLE_ONE_IN = 200;

/** @type {Record<string, string>} */
export const PART_MEANINGS = {
    live: "Blocks that the program holds, where they are resident",
    padding: "The allocator's headers and rounding",
    pinned: "Free space on pages that a live block keeps in use",
    releasable: "Resident heap pages with no live block",
    mappings: "The program's own mmap and brk, and shared memory",
    stacks: "Thread stacks",
    files: "Code, static data and mapped files",
    older: "Inherited through fork, or there before recording began",
    remainder: "What the other parts do not explain",
};

/** @param {Profile} profile */
export function bucketMiddles(profile) {
    return Array.from(
        { length: profile.bucketCount },
        (_, bucket) => (bucketTime(profile, bucket) + bucketTime(profile, bucket + 1)) / 2,
    );
}

/**
 * The process whose RSS is drawn.
 * @param {Profile} profile
 * @param {Who} who
 * @returns {Process}
 */
export function shownProcess(profile, who) {
    const { processes } = profile;
    return processes[chosenProcess(profile, who)] ?? processes.find(({ isLead }) => isLead);
}

/**
 * The most RSS in each bucket.
 * @param {Profile} profile
 * @param {Process} process
 */
export function rssHighs(profile, { first, rss = [] }) {
    return Array.from({ length: profile.bucketCount }, (_, bucket) => rss[bucket - first] ?? 0);
}

/**
 * Only the lead process has its RSS split into parts.
 * @param {Profile} profile
 * @param {Who} who
 * @returns {Stack}
 */
export function rssStack(profile, who) {
    const { points } = profile.diagnosis;
    const process = shownProcess(profile, who);
    if (!process.isLead || points.length < 2) {
        const values = rssHighs(profile, process);
        const band = { label: "RSS", meaning: "Resident memory", colour: "files", line: -1, values };
        return { times: bucketMiddles(profile), bands: [band] };
    }
    const bands = Object.keys(points[0].parts).map((key) => {
        const label = key.replace(/_bytes$/, "");
        const values = points.map(({ parts }) => parts[key]);
        return { label, meaning: PART_MEANINGS[label] ?? "", colour: label, line: -1, values };
    });
    return {
        times: points.map((point) => point.time_ns),
        // Code hardly changes, so it makes a level floor for the rest.
        bands: bands
            .filter(({ values }) => values.some((value) => value > 0))
            .sort((a, b) => Number(b.label === "files") - Number(a.label === "files")),
        isEstimate: points.map(({ estimated }) => estimated),
    };
}

/**
 * What each line held at the heap's peak within each bucket, so that no spike is lost.
 * @param {Profile} profile
 * @param {Who} who
 */
function heldByLine(profile, who) {
    const count = profile.bucketCount;
    const isChosen = chosenThreads(profile, who);
    const steps = profile.lines.map(() => new Float64Array(count + 1));
    for (const [, line, , thread, cells] of profile.callers.tracks) {
        if (!isChosen[thread]) continue;
        const end = profile.processes[profile.threads[thread].process].last + 1;
        for (let i = 0; i < cells.length; i += CELL_LENGTH) {
            steps[line][cells[i]] += cells[i + 5];
            steps[line][cells[i] + 1] += cells[i + 4] - cells[i + 5];
            steps[line][end] -= cells[i + 4];
        }
    }
    for (const values of steps)
        for (let bucket = 1; bucket < count; bucket++) values[bucket] += values[bucket - 1];
    return steps.map((values) => values.subarray(0, count));
}

/**
 * Calls per second in each bucket.
 * @param {Profile} profile
 * @param {Who} who
 */
function ratesByLine(profile, who) {
    const isChosen = chosenThreads(profile, who);
    const rates = profile.lines.map(() => new Float64Array(profile.bucketCount));
    for (const [, line, , thread, cells] of profile.callers.tracks)
        for (let i = 0; isChosen[thread] && i < cells.length; i += CELL_LENGTH)
            rates[line][cells[i]] += (cells[i + 1] * 1e9) / profile.bucketNs;
    return rates;
}

/**
 * @param {Profile} profile
 * @param {Float64Array[]} curves
 */
function sumOf(profile, curves) {
    return Array.from({ length: profile.bucketCount }, (_, bucket) =>
        curves.reduce((sum, values) => sum + values[bucket], 0),
    );
}

/**
 * The largest lines, and the rest as one. The steadiest lie lowest, so that growth shows as a slope of its own.
 * @param {Profile} profile
 * @param {Float64Array[]} curves of each line
 * @returns {Stack}
 */
function stackLines(profile, curves) {
    const blamed = profile.diagnosis.findings[0]?.lineIndex;
    const ranked = curves
        .map((values, line) => {
            const high = values.reduce((most, value) => Math.max(most, value), 0);
            return {
                line,
                values,
                high,
                mean: values.reduce((sum, value) => sum + value, 0) / values.length,
            };
        })
        .filter(({ high }) => high > 0)
        .sort((a, b) => b.high + b.mean - a.high - a.mean);
    const top = ranked.filter(
        ({ high, line }, rank) =>
            (rank < TOP_LINES || line === blamed) && high * VISIBLE_ONE_IN > ranked[0].high,
    );
    const colours = [...LINE_COLOURS];
    /** @type {Band[]} */
    const bands = top
        .map((entry) => ({ ...entry, colour: entry.line === blamed ? "blamed" : (colours.shift() ?? "") }))
        .sort((a, b) => b.mean / b.high - a.mean / a.high)
        .map(({ line, values, colour }) => {
            const { place, text, location } = profile.lines[line];
            return { label: place, meaning: text || location.fullName, colour, line, values: [...values] };
        });
    const rest = ranked.filter((entry) => !top.includes(entry)).map(({ values }) => values);
    if (rest.length)
        bands.push({
            label: "other lines",
            meaning: "",
            colour: "remainder",
            line: -1,
            values: sumOf(profile, rest),
        });
    return { times: bucketMiddles(profile), bands };
}

/**
 * @param {Profile} profile
 * @param {Who} who
 */
export function liveStack(profile, who) {
    return stackLines(profile, heldByLine(profile, who));
}

/**
 * @param {Profile} profile
 * @param {Who} who
 * @returns {Stack}
 */
export function rateStack(profile, who) {
    return { ...stackLines(profile, ratesByLine(profile, who)), isRate: true };
}

/**
 * @param {Profile} profile
 * @param {Who} who
 */
export function callRates(profile, who) {
    return sumOf(profile, ratesByLine(profile, who));
}
