// All about one line: its source, its callers, the sizes and lifetimes of its blocks, and how they grew.
import { hasLine, placeOf, sourceText } from "../model/data.js";
import { callerFlame, childrenOf, flameValues } from "../model/flame.js";
import { METRICS } from "../model/selection.js";
import { formatBytes, formatCount, formatDuration, formatShare } from "../model/units.js";
import { action, fill, html, remembered, withShare } from "./dom.js";

/**
 * @import { Line, LineFacts, Profile } from "../model/data.js"
 * @import { Box } from "../model/flame.js"
 * @import { Metric } from "../model/selection.js"
 * @import { App, View } from "./dom.js"
 */

const CONTEXT_LINES = 12;
const MAX_CALLERS = 40;
const MAX_CALLER_DEPTH = 5;
const MIN_CALLER_SHARE = 0.01;

/**
 * @param {App} app
 * @param {Line} chosen
 */
function sourceListing({ profile, selection }, { location: { file, number } }) {
    const texts = profile.source.get(file);
    if (!texts?.has(number)) {
        const reason = profile.hasSource
            ? "The source file was not found; --source-map says where it is."
            : "The source was left out.";
        return html("p", "faint", number ? reason : "This code has no line information; build it with -g.");
    }
    const lineAt = new Map(
        profile.lines
            .filter((line) => line.location.file === file)
            .map((line) => [line.location.number, line]),
    );
    const numbers = Array.from(
        { length: 2 * CONTEXT_LINES + 1 },
        (_, i) => number - CONTEXT_LINES + i,
    ).filter((at) => texts.has(at));
    const indent = Math.min(
        ...numbers.map((at) => texts.get(at)?.search(/\S/) ?? -1).filter((column) => column >= 0),
    );
    const rows = [];
    for (const at of numbers) {
        const figures = selection.lines[lineAt.get(at)?.index ?? -1];
        rows.push(
            html(
                "tr",
                at === number ? "chosen" : "",
                html(
                    "td",
                    "figure margin",
                    figures?.calls > 0 && `${formatCount(figures.calls)}× · ${formatBytes(figures.bytes)}`,
                ),
                html("td", "figure faint", String(at)),
                html("td", "text", texts.get(at)?.slice(indent)),
            ),
        );
    }
    return html(
        "div",
        { class: "source", tabindex: 0, "aria-label": "Source, with calls and bytes" },
        html("table", "", ...rows),
    );
}

const callersOf = remembered(
    (/** @type {Profile} */ profile, /** @type {number} */ index, /** @type {boolean} */ isFolded) => {
        const tracks = profile.callers.tracks.filter(([, line]) => line === index);
        return callerFlame(profile, { isFolded, byCallSite: true }, tracks);
    },
);

/**
 * An outline that indents only where the stacks part.
 * @param {App} app
 * @param {Line} line
 */
function callerOutline({ profile, selection, state }, line) {
    const figures = selection.lines[line.index];
    const metric =
        /** @type {Metric[]} */ ([state.metric, "calls"]).find((key) => figures[key] > 0) ?? "peak";
    const flame = callersOf(profile, line.index, state.fold);
    const values = flameValues(profile, flame, selection, metric);
    /** @type {HTMLElement[]} */
    const rows = [];
    /** @type {(parent: Box, indent: number, depth: number) => void} */
    const list = (parent, indent, depth) => {
        const children = childrenOf(parent, values).filter(
            ({ id }) => values[id] >= values[0] * MIN_CALLER_SHARE,
        );
        for (const box of depth < MAX_CALLER_DEPTH ? children : []) {
            if (rows.length >= MAX_CALLERS) return;
            const { location, name, id } = box;
            const place =
                location && hasLine(location)
                    ? `${placeOf(location)} ${sourceText(profile.source, location)}`
                    : "";
            const caller = html(
                "td",
                { title: location?.fullName },
                `${"\u2003".repeat(indent)}← ${name} `,
                html("code", "faint", place),
            );
            rows.push(
                html(
                    "tr",
                    "",
                    withShare(
                        html("td", "figure", formatShare(values[id], values[0])),
                        values[id],
                        values[0],
                    ),
                    caller,
                ),
            );
            list(box, indent + (children.length > 1 ? 1 : 0), depth + 1);
        }
    };
    for (const box of childrenOf(flame.boxes[0], values)) list(box, 0, 0);
    return [
        html("h3", "", "Callers", html("span", "faint", ` by ${METRICS[metric].meaning.toLowerCase()}`)),
        rows.length
            ? html("table", "callers", ...rows)
            : html("p", "faint", state.fold ? "None in your own code." : "None."),
    ];
}

/**
 * @param {string} title
 * @param {{label: string, calls: number}[]} bins
 */
function histogram(title, bins) {
    const high = Math.max(...bins.map(({ calls }) => calls));
    const rows = bins.map(({ label, calls }) =>
        html(
            "tr",
            "",
            html("td", "bin", label),
            withShare(html("td", "figure", formatCount(calls)), calls, high),
        ),
    );
    return html(
        "div",
        "",
        html("h3", "", title, html("span", "faint", " whole run")),
        html("table", "histogram", ...rows),
    );
}

/** @param {LineFacts} facts */
function histograms({ sizes, lifetimes }) {
    const bySize = sizes.map(({ min_bytes: least, calls }) => ({
        label: least ? `≥ ${formatBytes(least)}` : "0 B",
        calls,
    }));
    const byAge = lifetimes.map(({ min_ns: least, calls }) => ({
        label: `${least ? "≥ " : ""}${formatDuration(least)}`,
        calls,
    }));
    return (
        sizes.length > 0 &&
        html("div", "histograms", histogram("Sizes", bySize), histogram("Lifetimes", byAge))
    );
}

/** @param {LineFacts} facts */
function growthFacts({ growth }) {
    if (!growth) return [];
    const how = growth.kind === "move" ? "moves to a new block" : "reallocs";
    return [
        html("h3", "", "Growth chains", html("span", "faint", " whole run")),
        html(
            "p",
            "growth",
            `${growth.text}; ${formatCount(growth.steps)} ${how} copied ${formatBytes(growth.copied_bytes)}.`,
        ),
    ];
}

/** @param {LineFacts} facts */
function alignmentFact({ aligned_calls: calls, alignment_bytes: bytes }) {
    if (!calls || !bytes) return null;
    const text = `${formatCount(calls)} of its calls asked for an alignment, of up to ${formatBytes(bytes)}.`;
    return html("p", "alignment", text);
}

/**
 * A line that is blamed for a mapping or a thread may have none.
 * @param {LineFacts} facts
 */
function hasBlocks(facts) {
    return facts.sizes.length > 0 || facts.max_live_bytes > 0;
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createLineDetail(app) {
    const title = html("div", "toolbar");
    const body = html("div", "scroller");
    const element = html("aside", { class: "card detail", "aria-label": "The chosen line" }, title, body);
    /** @type {Line | undefined} */
    let last;
    const draw = () => {
        const line = app.profile.lines[app.state.line];
        if (!line) return;
        const { place, location, facts } = line;
        fill(
            title,
            html("h2", { title: location.file }, place),
            html(
                "span",
                { class: "faint function", title: location.fullName },
                hasLine(location) ? location.name : location.module,
                facts?.libraryCall && `, through ${facts.libraryCall}`,
            ),
            action(app, "close", { line: -1 }, { "aria-label": "Close" }, "×"),
        );
        const source = sourceListing(app, line);
        fill(
            body,
            facts && source,
            facts?.advice && html("p", "advice", html("b", "", "Hint: "), facts.advice.text),
            ...(facts && hasBlocks(facts)
                ? [
                      alignmentFact(facts),
                      ...growthFacts(facts),
                      ...callerOutline(app, line),
                      histograms(facts),
                  ]
                : []),
        );
        const chosen = source.querySelector(".chosen");
        if (chosen instanceof HTMLElement)
            source.scrollTop = chosen.offsetTop - (source.clientHeight - chosen.offsetHeight) / 2;
        if (line !== last) body.scrollTop = 0;
        last = line;
    };
    return { element, draw };
}
