// The one object that says what the page shows, and its form in the address bar.
import { bucketAt, METRIC_NAMES } from "./selection.js";

/**
 * @import { Finding, Profile } from "./data.js"
 * @import { Metric, Scope } from "./selection.js"
 *
 * @typedef {object} Choices
 * @property {"flame" | "lines" | "pages"} view
 * @property {"rss" | "live" | "calls"} chart
 * @property {Metric} metric
 * @property {Metric | "place" | "size" | "lifetime"} sort
 * @property {boolean} reverse
 * @property {boolean} invert
 * @property {boolean} fold
 * @property {boolean} expand hides the findings and the timeline
 * @property {string} search
 * @property {number} zoom a box of the flame graph
 * @property {number} line -1 for none
 * @property {number} moment a map of the pages; -1 for the one that the diagnosis rests on
 * @property {"auto" | "light" | "dark"} theme
 *
 * @typedef {Scope & Choices} State
 */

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
 * @param {string} kind
 */
function viewsFor(profile, kind) {
    const views = { ...(EVIDENCE[kind] ?? EVIDENCE.healthy) };
    if (views.view === "pages" && !profile.diagnosis.maps.length) views.view = "lines";

    return { ...views, sort: views.metric };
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
        ...viewsFor(profile, profile.diagnosis.verdict),
        from: 0,
        to: profile.bucketCount,
        process: -1,
        thread: -1,
        reverse: false,
        invert: false,
        fold: hasOwnCode(profile),
        expand: false,
        search: "",
        zoom: 0,
        line: profile.diagnosis.findings[0]?.lineIndex ?? -1,
        moment: -1,
        theme: "auto",
    };
}

/**
 * The stretch of time, the views and the line that show a finding.
 * @param {Profile} profile
 * @param {Finding} finding
 * @returns {Partial<State>}
 */
export function evidenceState(profile, { kind, pid, lineIndex: line, from_ns: fromNs, to_ns: toNs }) {
    const views = viewsFor(profile, kind);
    const from = bucketAt(profile, fromNs);
    // Teardown may begin in the bucket that holds the last moment of a leak.
    const to = Math.max(bucketAt(profile, toNs) + (kind === "leak" ? 0 : 1), from + 1);
    const process =
        profile.processes.length > 1 ? profile.processes.map((one) => one.pid).lastIndexOf(pid) : -1;
    if (kind === "leak") views.metric = views.sort = "live";
    return { ...views, from, to, process, thread: -1, line, zoom: 0, search: "", moment: -1, reverse: false };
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
    /** @type {(key: "from" | "to" | "process" | "thread" | "zoom" | "line" | "moment", low: number, end: number) => number} */
    const within = (key, low, end) => {
        const value = Number(fields.get(key) || NaN);
        return Number.isInteger(value) && value >= low && value < end ? value : first[key];
    };
    const from = within("from", 0, profile.bucketCount);
    return {
        view: oneOf("view", ["flame", "lines", "pages"]),
        chart: oneOf("chart", ["rss", "live", "calls"]),
        metric: oneOf("metric", METRIC_NAMES),
        sort: oneOf("sort", [...METRIC_NAMES, "place", "size", "lifetime"]),
        from,
        to: within("to", from + 1, profile.bucketCount + 1),
        process: within("process", -1, profile.processes.length),
        thread: within("thread", -1, profile.threads.length),
        reverse: oneOf("reverse", [false, true]),
        invert: oneOf("invert", [false, true]),
        fold: oneOf("fold", [false, true]),
        expand: oneOf("expand", [false, true]),
        search: fields.get("search") ?? "",
        zoom: within("zoom", 0, Infinity),
        line: within("line", -1, profile.lines.length),
        moment: within("moment", -1, profile.diagnosis.maps.length),
        theme: oneOf("theme", ["auto", "light", "dark"]),
    };
}
