// What the timeline draws: stacked bands of bytes over time, and the rate of calls.
import { CELL_LENGTH, bucketTime, chosenOwners, chosenProcess } from "./selection.js";

/**
 * @import { Process, Profile } from "./data.js"
 * @import { Scope } from "./selection.js"
 *
 * @typedef {Pick<Scope, "process" | "thread">} Who
 * @typedef {{label: string, meaning: string, colour: string, line: number, values: number[]}} Band
 * @typedef {{times: number[], bands: Band[], isEstimate?: boolean[]}} Stack the lowest band first
 */

const TOP_LINES = 6;

/** @type {Record<string, string>} */
export const PART_MEANINGS = {
    live: "Blocks that the program holds, where they are resident",
    padding: "The allocator's headers and rounding",
    pinned: "Free space on pages that a live block keeps in use",
    releasable: "Resident heap pages with no live block",
    mappings: "The program's own mmap and brk",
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
    const { samples, partNames } = profile.diagnosis;
    const process = shownProcess(profile, who);
    if (!process.isLead || samples.length < 2) {
        const values = rssHighs(profile, process);
        const band = { label: "RSS", meaning: "Resident memory", colour: "files", line: -1, values };
        return { times: bucketMiddles(profile), bands: [band] };
    }
    const bands = partNames.map((label, part) => {
        const values = samples.map(({ parts }) => parts[part]);
        return { label, meaning: PART_MEANINGS[label] ?? "", colour: label, line: -1, values };
    });
    return {
        times: samples.map(({ timeNs }) => timeNs),
        bands: bands.filter(({ values }) => values.some((value) => value > 0)),
        isEstimate: samples.map(({ isEstimate }) => isEstimate),
    };
}

/**
 * What each line held at the heap's peak within each bucket, so that no spike is lost.
 * @param {Profile} profile
 * @param {Who} who
 */
function heldByLine(profile, who) {
    const count = profile.bucketCount;
    const isChosen = chosenOwners(profile, who);
    const steps = profile.lines.map(() => new Float64Array(count + 1));
    for (const [, line, , owner, cells] of profile.callers.tracks) {
        if (!isChosen[owner]) continue;
        const end = profile.processes[profile.owners[owner].process].last + 1;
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
 * The lines that hold the most. The steadiest lie lowest, so that growth shows as a slope of its own.
 * @param {Profile} profile
 * @param {Who} who
 * @returns {Stack}
 */
export function liveStack(profile, who) {
    const ranked = heldByLine(profile, who)
        .map((values, line) => {
            const high = Math.max(...values);
            return {
                line,
                values,
                high,
                mean: values.reduce((sum, value) => sum + value, 0) / values.length,
            };
        })
        .filter(({ high }) => high > 0)
        .sort((a, b) => b.high + b.mean - a.high - a.mean);
    const top = ranked.slice(0, TOP_LINES).filter(({ high }) => high * 200 > ranked[0].high);
    const blamed = profile.diagnosis.findings[0]?.line;
    /** @type {Band[]} */
    const bands = top
        .map((entry, rank) => ({ ...entry, colour: entry.line === blamed ? "blamed" : `line-${rank}` }))
        .sort((a, b) => b.mean / b.high - a.mean / a.high)
        .map(({ line, values, colour }) => {
            const { place, text, location } = profile.lines[line];
            return { label: place, meaning: text || location.fullName, colour, line, values: [...values] };
        });
    const times = bucketMiddles(profile);
    const rest = ranked.slice(top.length);
    if (rest.length) {
        const values = times.map((_, bucket) => rest.reduce((sum, entry) => sum + entry.values[bucket], 0));
        bands.push({ label: "other lines", meaning: "", colour: "remainder", line: -1, values });
    }
    return { times, bands };
}

/**
 * Calls per second in each bucket.
 * @param {Profile} profile
 * @param {Who} who
 */
export function callRates(profile, who) {
    const isChosen = chosenOwners(profile, who);
    /** @type {number[]} */
    const rates = new Array(profile.bucketCount).fill(0);
    for (const [, , , owner, cells] of profile.callers.tracks)
        for (let i = 0; isChosen[owner] && i < cells.length; i += CELL_LENGTH)
            rates[cells[i]] += (cells[i + 1] * 1e9) / profile.bucketNs;
    return rates;
}
