// What the timeline draws of RSS: one process by its parts and states, or the run by its processes.
import { BAND_COLOURS, bucketMiddles, sumOf } from "./history.js";
import { processName, rankedProcesses, shownAccount, shownProcess } from "./processes.js";
import { bucketTime } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Band, Stack } from "./history.js"
 * @import { Who } from "./processes.js"
 * @import { Process } from "./types.js"
 */

const STACKED_PROCESSES = 12;
const LEAST_PROCESS_SHARE = 0.01;
const LEAST_STATE_SHARE = 0.05;
const LEAST_STATE_BYTES = 1 << 20;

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

/** @type {Record<string, [label: string, meaning: string]>} */
const STATES = {
    shared: ["shared", "Shared memory, which each process that touches it counts"],
    huge: ["in huge pages", "One touch makes a whole huge page resident"],
    lazy_free: ["lazily freed", "Given up with MADV_FREE; the kernel takes it when memory is short"],
    locked: ["locked", "Kept resident by mlock; an upper bound unless the run was watched"],
    static: ["static data", "The data and bss of the program and its libraries"],
    swapped: ["in swap", "Outside RSS"],
    memory_file: ["memory files", "In memfd and tmpfs files that the process holds open, outside RSS"],
};

/**
 * The most RSS in each bucket.
 * @param {Profile} profile
 * @param {Process} process
 */
export function rssHighs(profile, { first, rss }) {
    return Array.from({ length: profile.bucketCount }, (_, bucket) => rss[bucket - first] ?? 0);
}

/**
 * @param {Profile} profile
 * @param {Who} who
 * @returns {Stack}
 */
export function rssStack(profile, who) {
    const process = profile.processes[shownProcess(profile, who)];
    const account = shownAccount(profile, who);
    if (!account || account.times.length < 2) {
        const meaning = account
            ? "It was read only once"
            : `heapprof view --process ${process.pid} gives its parts`;
        const band = { label: "RSS", meaning, colour: "files", values: rssHighs(profile, process) };
        return { times: bucketMiddles(profile), bands: [band] };
    }
    const leastBytes = Math.max(process.peakRssBytes * LEAST_STATE_SHARE, LEAST_STATE_BYTES);
    return {
        times: account.times,
        // Code hardly changes, so it makes a level floor for the rest.
        bands: Object.entries(account.parts)
            .map(([label, values]) => ({ label, meaning: PART_MEANINGS[label], colour: label, values }))
            .sort((a, b) => Number(b.label === "files") - Number(a.label === "files")),
        states: Object.entries(account.states)
            .filter(([, values]) => Math.max(...values) >= leastBytes)
            .map(([key, values]) => ({
                label: STATES[key][0],
                meaning: STATES[key][1],
                colour: "state",
                values,
            })),
        isEstimate: account.isEstimate,
    };
}

/**
 * Processes that follow one another within a bucket never took their sum, so each counts for its time.
 * @param {Profile} profile
 * @param {Process} process
 */
function rssShares(profile, process) {
    return rssHighs(profile, process).map((bytes, bucket) => {
        const [from, to] = [bucketTime(profile, bucket), bucketTime(profile, bucket + 1)];
        const livedNs = Math.min(to, process.endNs) - Math.max(from, process.startNs);
        return livedNs > 0 ? (bytes * livedNs) / (to - from) : 0;
    });
}

/**
 * The worst lies on top, so that its growth shows as a slope of its own.
 * @param {Profile} profile
 * @returns {Stack}
 */
export function processStack(profile) {
    const { processes, diagnoses, lead, mergedProcesses, pooledRss } = profile;
    const curves = processes.map((process) => rssShares(profile, process));
    const pooled = mergedProcesses ? [pooledRss] : [];
    const leastBytes = Math.max(...sumOf(profile, [...curves, ...pooled])) * LEAST_PROCESS_SHARE;
    const apart = rankedProcesses(profile)
        .filter((index) => index === lead || Math.max(...curves[index]) >= leastBytes)
        .slice(0, STACKED_PROCESSES);
    /** @type {Band[]} */
    const bands = apart.map((index, rank) => ({
        label: processName(processes[index]),
        meaning: `${diagnoses[index].verdict}: ${processes[index].command}`,
        // The last colour is too like that of the blamed.
        colour:
            index === lead && diagnoses[index].findings.length
                ? "blamed"
                : BAND_COLOURS[rank % (BAND_COLOURS.length - 1)],
        values: curves[index],
        pick: ["process", index],
    }));
    const rest = curves.filter((_, index) => !apart.includes(index));
    if (rest.length + mergedProcesses) {
        const values = sumOf(profile, [...rest, ...pooled]);
        bands.push({
            label: `${rest.length + mergedProcesses} more`,
            meaning: "",
            colour: "remainder",
            values,
        });
    }
    return { times: bucketMiddles(profile), bands: bands.reverse() };
}
