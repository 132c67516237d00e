// Which process the page is about, and what is known of it.

/**
 * @import { Profile } from "./data.js"
 * @import { Process } from "./types.js"
 *
 * @typedef {{process: number, thread: number}} Who -1 is all
 */

/** A process with less than this share of the largest's RSS is only a helper, such as a shell. */
const PEER_SHARE = 0.25;

/** @param {Profile} profile */
export function processCount(profile) {
    return profile.processes.length + profile.mergedProcesses;
}

/**
 * Whether more than one process matters to the run's memory.
 * @param {Profile} profile
 */
export function hasPeers({ processes, mergedProcesses }) {
    const most = Math.max(...processes.map(({ peakRssBytes }) => peakRssBytes));
    return mergedProcesses > 0 || processes.filter((one) => one.peakRssBytes >= most * PEER_SHARE).length > 1;
}

/**
 * -1 if all are.
 * @param {Profile} profile
 * @param {Who} who
 */
export function chosenProcess(profile, { process, thread }) {
    const index = thread >= 0 ? profile.threads[thread].process : process;
    return index < profile.processes.length ? index : -1;
}

/**
 * The one whose RSS is shown: the chosen, or else the lead.
 * @param {Profile} profile
 * @param {Who} who
 */
export function shownProcess(profile, who) {
    return chosenProcess(profile, who) < 0 ? profile.lead : chosenProcess(profile, who);
}

/**
 * @param {Profile} profile
 * @param {Who} who
 */
export function shownAccount(profile, who) {
    return profile.diagnoses[shownProcess(profile, who)].account;
}

/**
 * The chosen process's, or else the run's.
 * @param {Profile} profile
 * @param {Who} who
 */
export function shownDiagnosis(profile, who) {
    const index = processCount(profile) > 1 ? chosenProcess(profile, who) : -1;
    return profile.diagnoses[index] ?? profile.diagnosis;
}

/**
 * The buckets in which a thread's process, or its pool, ran.
 * @param {Profile} profile
 * @param {number} thread
 * @returns {{first: number, last: number}}
 */
export function spanOfThread({ processes, pools, threads }, thread) {
    const { process } = threads[thread];
    return processes[process] ?? { first: 0, last: pools[process - processes.length] };
}

/**
 * The program's directory says less than its arguments.
 * @param {Process} process
 */
export function shortCommand({ command }) {
    return command.replace(/^\S*\/(?=\S)/, "");
}

/** @param {Process} process */
export function processName({ name, pid }) {
    return `${name} (${pid})`;
}

/**
 * Their indices: the lead, then those with a finding, each by RSS.
 * @param {Profile} profile
 */
export function rankedProcesses({ processes, diagnoses, lead }) {
    const rank = (/** @type {number} */ i) => (i === lead ? 2 : Math.min(diagnoses[i].findings.length, 1));
    return [...processes.keys()].sort(
        (a, b) => rank(b) - rank(a) || processes[b].peakRssBytes - processes[a].peakRssBytes,
    );
}
