// All about one line: its source, its callers, the sizes and lifetimes of its blocks, and its mappings.
import { COMPARED, baselineOf, gainOf } from "../model/baseline.js";
import { hasLine } from "../model/data.js";
import { shownAccount } from "../model/processes.js";
import { METRICS, wholeScope } from "../model/selection.js";
import { formatBytes, formatCount, formatDuration, formatShare } from "../model/units.js";
import { callerOutline, mappingCallers } from "./callers.js";
import { action, fill, html, link, placeLabel, sectionTitle, withShare } from "./dom.js";
import { boldBytes, gainMark } from "./figures.js";
import { holderFacts } from "./line_holders.js";
import { sourceListing } from "./source_listing.js";

/**
 * @import { Line, Profile } from "../model/data.js"
 * @import { LineFacts } from "../model/types.js"
 * @import { App, View } from "./dom.js"
 */

/**
 * The counts of a sampled log are too uncertain to give, so it has shares.
 * @param {Profile} profile
 * @param {string} title
 * @param {{label: string, calls: number}[]} bins
 */
function histogram({ sampleIntervalBytes }, title, bins) {
    const high = Math.max(...bins.map(({ calls }) => calls));
    const total = bins.reduce((sum, { calls }) => sum + calls, 0);
    const rows = bins
        .filter(({ calls }) => calls > 0)
        .map(({ label, calls }) => {
            const figure = html(
                "td",
                "figure",
                sampleIntervalBytes ? `≈ ${formatShare(calls, total)}` : formatCount(calls),
            );
            return html("tr", "", html("td", "bin", label), withShare(figure, calls, high));
        });
    return html("div", "", sectionTitle(title, "whole run"), html("table", "histogram", ...rows));
}

/**
 * @param {Profile} profile
 * @param {LineFacts} facts
 */
function histograms(profile, { sizes, lifetimes, liveAges }) {
    const bySize = sizes.map(({ min_bytes: least, calls }) => ({
        label: least ? `≥ ${formatBytes(least)}` : "0 B",
        calls,
    }));
    const byAge = lifetimes.map(({ min_ns: least, calls }) => ({
        label: `${least ? "≥ " : ""}${formatDuration(least)}`,
        calls: calls - (liveAges.find(({ min_ns: age }) => age === least)?.calls ?? 0),
    }));
    byAge.push({
        label: profile.isAtExit ? "never freed" : "still live",
        calls: liveAges.reduce((sum, { calls }) => sum + calls, 0),
    });
    return (
        sizes.length > 0 &&
        html("div", "histograms", histogram(profile, "Sizes", bySize), histogram(profile, "Lifetimes", byAge))
    );
}

/** @param {LineFacts} facts */
function growthFacts({ growth }) {
    if (!growth) return [];
    const how = growth.kind === "move" ? "moves to a new block" : "reallocs";
    return [
        sectionTitle("Growth chains", "whole run"),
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
 * A line that is blamed for a mapping or a thread may have no blocks, and a filter may have left them out.
 * @param {App} app
 * @param {Line} line
 * @param {LineFacts} facts
 */
function blockFacts(app, line, facts) {
    const { profile, selection } = app;
    if (!facts.sizes.length && !facts.max_live_bytes)
        return [
            (profile.filter || profile.focus) &&
                html("p", "faint absent", "The filter keeps no block of this line."),
        ];
    const isHere = Object.values(selection.lines[line.index]).some(Boolean);
    const absence = html(
        "p",
        "absent",
        `None here: this line has no ${profile.sampleIntervalBytes ? "sampled " : ""}call in the selection, and no block at its peak or end. `,
        link(app, "", wholeScope(profile), "Select everything"),
    );
    return [
        alignmentFact(facts),
        ...growthFacts(facts),
        ...(isHere ? callerOutline(app, line) : [absence]),
        histograms(profile, facts),
    ];
}

/**
 * @param {App} app
 * @param {Line} line
 */
function mappingFacts({ profile, state }, { index }) {
    const account = shownAccount(profile, state);
    const stacks = account?.mappedStacks.filter(([line]) => line === index) ?? [];
    const resident = account?.mappedLines.find(({ line }) => line === index);
    if (!account || (!resident && !stacks.length)) return [];
    const {
        mapped = 0,
        stacks: inStacks = 0,
        file = 0,
        shared = 0,
        lazy_free: lazy = 0,
        locked = 0,
    } = resident ?? {};
    const within = Object.entries({ "in files": file, shared, "lazily freed": lazy, locked })
        .filter(([, bytes]) => bytes > 0)
        .map(([words, bytes]) => `${formatBytes(bytes)} ${words}`);
    return [
        sectionTitle(inStacks > mapped ? "Thread stacks" : "Mappings", "outside the heap"),
        html(
            "p",
            "mapped",
            boldBytes(mapped + inStacks),
            ` resident at ${formatDuration(account.momentNs)}${within.length ? `: ${within.join(", ")}` : ""}.`,
        ),
        ...(stacks.length ? mappingCallers(profile, stacks) : []),
    ];
}

/**
 * @param {App} app
 * @param {Line} line
 */
function changeFacts({ profile, state }, { index }) {
    const baseline = baselineOf(profile, state);
    if (!baseline) return [];
    const change = baseline.changes.find(({ lines }) => lines.includes(index));
    if (!change)
        return [
            html(
                "p",
                "faint",
                baseline.unlisted
                    ? "Little or no change since the baseline."
                    : "No change since the baseline.",
            ),
        ];
    const { status, isWholeFunction, oldPlace, oldText, before, after } = change;
    const rows = COMPARED.filter((metric) => gainOf(change, metric)).map((metric) => {
        const [from, to] = [before, after].map((figures) =>
            METRICS[metric].format(figures[COMPARED.indexOf(metric)]),
        );
        return html(
            "tr",
            "",
            html("td", "bin", METRICS[metric].label),
            html("td", "", `${from} → ${to}`, gainMark(gainOf(change, metric), metric)),
        );
    });
    return [
        sectionTitle(
            "Since the baseline",
            isWholeFunction
                ? "for its whole function"
                : status === "new"
                  ? "this line is new"
                  : `it was ${oldPlace}`,
        ),
        status === "edited" && html("code", "faint was", oldText),
        html("table", "histogram changes", ...rows),
    ];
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
            html("h2", { title: location.file }, placeLabel(place)),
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
            ...changeFacts(app, line),
            ...mappingFacts(app, line),
            ...holderFacts(app, line),
            ...(facts ? blockFacts(app, line, facts) : []),
        );
        const chosen = source.querySelector(".chosen");
        if (chosen instanceof HTMLElement)
            source.scrollTop = chosen.offsetTop - (source.clientHeight - chosen.offsetHeight) / 2;
        if (line !== last) body.scrollTop = 0;
        last = line;
    };
    return { element, draw };
}
