// The bar at the top, with the run's totals, and the one at the bottom, with what the page holds and lacks.
import { select } from "../model/selection.js";
import { firstState } from "../model/state.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { action, fill, html } from "./dom.js";

/**
 * @import { Profile } from "../model/data.js"
 * @import { App, View } from "./dom.js"
 */

const NEXT_THEME = /** @type {const} */ ({ auto: "dark", dark: "light", light: "auto" });

const KEYS = [
    ["1, 2, 3", "Flame graph, lines, heap pages"],
    ["/", "Search"],
    ["e", "Give the lower half the whole window"],
    ["Tab", "Next control"],
    ["← →", "In the timeline: read a moment"],
    ["Shift ← →", "In the timeline: select a range"],
    ["Arrows, Enter", "In the flame graph and the table: move, and zoom or open"],
    ["Esc", "Undo the search, then the zoom, the line and the range"],
    ["?", "This list"],
];

/**
 * @param {string} value
 * @param {string} label
 */
function fact(value, label) {
    return html("span", "fact", html("b", "", value), ` ${label}`);
}

/** @param {Profile} profile */
function runFacts(profile) {
    const { totals, peakRssBytes, largest } = select(profile, firstState(profile));
    const about = profile.sampleIntervalBytes ? "≈ " : "";
    const { isRssLowerBound, end } = profile.processes[largest];
    return [
        fact(formatDuration(profile.endNs - profile.startNs), end === "exit 0" ? "" : `(${end})`),
        fact(about + formatCount(totals.calls), "allocations"),
        fact(about + formatBytes(totals.peak), "peak heap"),
        fact((isRssLowerBound ? "≥ " : "") + formatBytes(peakRssBytes), "peak RSS"),
        html("span", "fact", profile.allocator),
    ];
}

/**
 * @param {string} title
 * @param {HTMLElement} content
 */
function dialog(title, content) {
    const close = html("form", { method: "dialog" }, html("button", "", "Close"));
    return html("dialog", { "aria-label": title }, html("h2", "", title), content, close);
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createHeader(app) {
    const { profile } = app;
    const keys = KEYS.flatMap(([key, effect]) => [html("dt", "", key), html("dd", "", effect)]);
    const help = dialog("Keys", html("dl", "keys", ...keys));
    const theme = html("span");
    // The program's directory says less than its arguments.
    const command = profile.command.replace(/^\S*\/(?=\S)/, "");
    const element = html(
        "header",
        "",
        html("span", "brand", "heapprof"),
        html("h1", { title: profile.command }, command),
        !profile.isComplete && html("span", "flag", "Incomplete: see the notes"),
        ...runFacts(profile),
        theme,
        html("button", { id: "help", click: () => help.showModal() }, "Keys"),
        help,
    );
    document.title = `${profile.diagnosis.verdict}: ${command} – heapprof`;
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const draw = () => {
        const current = app.state.theme;
        const automatic = prefersDark.matches ? "dark" : "light";
        document.documentElement.dataset.theme = current === "auto" ? automatic : current;
        fill(theme, action(app, "theme", { theme: NEXT_THEME[current] }, {}, `Theme: ${current}`));
    };
    prefersDark.addEventListener("change", draw);
    return { element, draw };
}

/** @param {Profile} profile */
function mergedThings(profile) {
    const hasMergedStacks = [profile.callees, profile.callers].some(({ tracks }) =>
        tracks.some(([, , isWhole]) => !isWhole),
    );
    return [
        hasMergedStacks && "stacks",
        profile.mergedLines && "lines",
        profile.threads.some(({ name }) => name === null) && "threads",
        profile.mergedProcesses && "processes",
    ].filter(Boolean);
}

/** @param {Profile} profile */
export function createFooter(profile) {
    const { warnings, filter, focus, sampleIntervalBytes } = profile;
    const merged = mergedThings(profile);
    const sentences = [
        (filter || focus) &&
            `Only allocations that match ${[filter, focus].filter(Boolean).join(" and ")} are counted.`,
        sampleIntervalBytes &&
            `Sampled about every ${formatBytes(sampleIntervalBytes)}: heap figures are estimates.`,
        merged.length && `Small ${merged.join(", ")} were merged to fit the page; the totals count them all.`,
        profile.source.size
            ? "This page holds source text; heapprof view --no-source leaves it out."
            : "This page holds no source text.",
    ];
    const notes = dialog("Notes", html("ul", "", ...warnings.map((warning) => html("li", "", warning))));
    const label = warnings.length > 1 ? `${warnings.length} notes: ${warnings[0]}` : `Note: ${warnings[0]}`;
    return html(
        "footer",
        "",
        html("span", "", sentences.filter(Boolean).join(" ")),
        warnings.length > 0 && html("button", { class: "notes", click: () => notes.showModal() }, label),
        notes,
    );
}
