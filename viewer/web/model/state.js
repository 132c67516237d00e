// The one object that says what the page shows, and its form in the address bar.
import { mostChanged } from "./baseline.js";
import { hasPeers, processCount, shownAccount } from "./processes.js";
import { bucketAt, METRIC_NAMES, wholeScope } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Diagnosis, Finding } from "./types.js"
 * @import { Metric, Scope } from "./selection.js"
 *
 * @typedef {"lost" | "unused" | "duplicate"} Waste
 *
 * @typedef {object} Choices
 * @property {"flame" | "lines" | "pages" | "holders" | "processes" | "tags"} view
 * @property {"rss" | "live" | "calls" | "processes" | "tags"} chart
 * @property {Metric} metric
 * @property {Metric | (typeof FURTHER_SORTS)[number] | Waste} sort
 * @property {boolean} reverse
 * @property {boolean} invert
 * @property {boolean} fold
 * @property {boolean} expand hides the findings and the timeline
 * @property {string} search
 * @property {number} zoom a box of the flame graph
 * @property {number} step likewise, of the holders
 * @property {number} line -1 for none
 * @property {number} moment a map of the pages; -1 for the one that the diagnosis rests on
 * @property {"auto" | "light" | "dark"} theme
 *
 * @typedef {Scope & Choices} State
 */

const FURTHER_SORTS = /** @type {const} */ (["place", "size", "lifetime", "mapped", "change"]);

/** Boxes and maps go by numbers that mean nothing in another process. */
const UNZOOMED = { zoom: 0, step: 0, moment: -1 };

/** @type {Record<string, Pick<State, "view" | "chart" | "metric">>} */
const EVIDENCE = {
    fragmentation: { view: "pages", chart: "rss", metric: "peak" },
    retention: { view: "pages", chart: "rss", metric: "peak" },
    "non-heap": { view: "lines", chart: "rss", metric: "peak" },
    leak: { view: "flame", chart: "live", metric: "peak" },
    spike: { view: "flame", chart: "live", metric: "peak" },
    plateau: { view: "flame", chart: "live", metric: "peak" },
    bloat: { view: "flame", chart: "rss", metric: "peak" },
    failure: { view: "lines", chart: "live", metric: "peak" },
    churn: { view: "flame", chart: "calls", metric: "short" },
    healthy: { view: "flame", chart: "rss", metric: "calls" },
};

/**
 * @param {Profile} profile
 * @param {Finding} [finding]
 * @returns {Pick<State, "view" | "chart" | "metric" | "sort" | "line">}
 */
function viewsFor(profile, finding) {
    const views = { ...(EVIDENCE[finding?.kind ?? ""] ?? EVIDENCE.healthy), line: finding?.lineIndex ?? -1 };
    const account = shownAccount(profile, { process: finding?.process ?? -1, thread: -1 });
    if (views.view === "pages" && !account?.maps.length) views.view = "lines";
    const hasHolder = finding?.holding && profile.diagnosis.holders;
    if (hasHolder && views.view === "flame" && finding.kind !== "churn") views.view = "holders";
    const isMapped = finding?.kind === "non-heap" && account?.mappedLines.length;
    return { ...views, sort: isMapped ? "mapped" : views.metric };
}

/**
 * The tabs and the charts that this profile has something for.
 * @param {Profile} profile
 */
export function offeredViews(profile) {
    /** @type {("processes" | "tags")[]} */
    const further = [];
    const holders = profile.diagnosis.holders ? ["holders"] : [];
    if (processCount(profile) > 1 || profile.unrecorded) further.push("processes");
    if (profile.tags.length > 1) further.push("tags");
    return {
        views: /** @type {State["view"][]} */ (["flame", "lines", "pages", ...holders, ...further]),
        charts: /** @type {State["chart"][]} */ (["rss", "live", "calls", ...further]),
    };
}

/**
 * @param {Profile} profile
 * @param {Diagnosis} diagnosis
 * @returns {ReturnType<typeof viewsFor>}
 */
function openingViews(profile, { findings }) {
    const views = viewsFor(profile, findings[0]);
    if (profile.baseline) {
        const line = profile.baseline.changes[0]?.lines[0] ?? -1;
        return { ...views, view: "flame", metric: mostChanged(profile.baseline), sort: "change", line };
    }
    if (hasPeers(profile) && views.chart !== "calls") views.chart = "processes";
    // A flame graph at the peak is of the process with the largest heap, which may not be the one at fault.
    if (hasPeers(profile) && views.metric !== "short" && views.view === "flame") views.view = "processes";
    const faulty = profile.diagnoses.filter((diagnosis) => diagnosis.findings.length);
    if (views.view === "holders" && faulty.length > 1) views.view = "processes";
    return views;
}

/** @param {Profile} profile */
export function hasOwnCode(profile) {
    return profile.lines.some(({ location, facts }) => facts && location.isOwn && location.module);
}

/**
 * The whole run, in the views that best show its verdict.
 * @param {Profile} profile
 * @returns {State}
 */
export function firstState(profile) {
    return {
        ...openingViews(profile, profile.diagnosis),
        ...wholeScope(profile),
        reverse: false,
        invert: false,
        fold: hasOwnCode(profile),
        expand: false,
        search: "",
        ...UNZOOMED,
        theme: "auto",
    };
}

/**
 * The stretch of time, the views and the line that show a finding.
 * @param {Profile} profile
 * @param {Finding} finding
 * @returns {Partial<State>}
 */
export function evidenceState(profile, finding) {
    const { kind, from_ns: fromNs, to_ns: toNs } = finding;
    const views = viewsFor(profile, finding);
    const from = bucketAt(profile, fromNs);
    // Teardown may begin in the bucket that holds the last moment of a leak.
    const to = Math.max(bucketAt(profile, toNs) + (kind === "leak" ? 0 : 1), from + 1);
    const process = processCount(profile) > 1 ? finding.process : -1;
    if (kind === "leak") views.metric = views.sort = "live";
    return { ...views, ...UNZOOMED, from, to, process, thread: -1, tag: -1, search: "", reverse: false };
}

/**
 * One process, or all for -1, with the chart and the line of its own verdict.
 * @param {Profile} profile
 * @param {number} process
 * @returns {Partial<State>}
 */
export function processState(profile, process) {
    const { chart, line } =
        process < 0 ? firstState(profile) : viewsFor(profile, profile.diagnoses[process].findings[0]);
    return { process, thread: -1, chart, line, ...UNZOOMED };
}

/**
 * Holds only what differs from the first state.
 * @param {State} first
 * @param {State} state
 */
export function stateToHash(first, state) {
    const keys = /** @type {(keyof State)[]} */ (Object.keys(first));
    const changed = keys.filter((key) => state[key] !== first[key]);
    return `#${new URLSearchParams(changed.map((key) => [key, String(state[key])]))}`;
}

/**
 * Whatever makes no sense for this profile keeps its first value.
 * @param {Profile} profile
 * @param {string} hash
 * @returns {State}
 */
export function stateFromHash(profile, hash) {
    const first = firstState(profile);
    const fields = new URLSearchParams(hash.replace(/^#/, ""));
    /** @type {<K extends keyof State>(key: K, allowed: State[K][]) => State[K]} */
    const oneOf = (key, allowed) => allowed.find((value) => String(value) === fields.get(key)) ?? first[key];
    /** @type {(key: "from" | "to" | "process" | "thread" | "tag" | "zoom" | "step" | "line" | "moment", low: number, end: number) => number} */
    const within = (key, low, end) => {
        const value = Number(fields.get(key) || NaN);
        return Number.isInteger(value) && value >= low && value < end ? value : first[key];
    };
    const from = within("from", 0, profile.bucketCount);
    return {
        view: oneOf("view", offeredViews(profile).views),
        chart: oneOf("chart", offeredViews(profile).charts),
        metric: oneOf("metric", METRIC_NAMES),
        sort: oneOf("sort", [...METRIC_NAMES, ...FURTHER_SORTS, "lost", "unused", "duplicate"]),
        from,
        to: within("to", from + 1, profile.bucketCount + 1),
        process: within("process", -1, profile.processes.length),
        thread: within("thread", -1, profile.threads.length),
        tag: within("tag", -1, profile.tags.length),
        reverse: oneOf("reverse", [false, true]),
        invert: oneOf("invert", [false, true]),
        fold: oneOf("fold", [false, true]),
        expand: oneOf("expand", [false, true]),
        search: fields.get("search") ?? "",
        zoom: within("zoom", 0, Infinity),
        step: within("step", 0, Infinity),
        line: within("line", -1, profile.lines.length),
        moment: within("moment", -1, Infinity),
        theme: oneOf("theme", ["auto", "light", "dark"]),
    };
}
