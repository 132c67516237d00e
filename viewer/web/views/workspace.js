// The lower half of the page: the tabs, the totals of the range, the search, and the chosen line beside them.
import { ownPeak } from "../model/history.js";
import { processCount } from "../model/processes.js";
import { METRICS } from "../model/selection.js";
import { offeredViews } from "../model/state.js";
import { formatBytes } from "../model/units.js";
import { action, choice, fill, html } from "./dom.js";
import { errorMark } from "./figures.js";
import { createFlameGraph } from "./flame_graph.js";
import { createHolderGraph } from "./holder_graph.js";
import { createLineDetail } from "./line_detail.js";
import { createLineTable } from "./line_table.js";
import { createPageMaps } from "./page_maps.js";
import { createProcessTable } from "./process_table.js";
import { createTagTable } from "./tag_table.js";

/**
 * @import { Metric } from "../model/selection.js"
 * @import { State } from "../model/state.js"
 * @import { App, View } from "./dom.js"
 */

/** @type {Record<State["view"], {label: string, create: (app: App) => View, canSearch?: boolean}>} */
const TABS = {
    flame: { label: "Flame graph", create: createFlameGraph, canSearch: true },
    lines: { label: "Lines", create: createLineTable, canSearch: true },
    pages: { label: "Heap pages", create: createPageMaps },
    holders: { label: "Holders", create: createHolderGraph, canSearch: true },
    processes: { label: "Processes", create: createProcessTable },
    tags: { label: "Tags", create: createTagTable },
};

/**
 * The peak is a moment of one process's heap, at which a thread or a tag may hold little.
 * @param {App} app
 */
function totalFacts({ profile, state, selection }) {
    const { variances } = selection;
    const isPart = state.thread >= 0 || state.tag >= 0;
    const pid = processCount(profile) > 1 && profile.processes[selection.peaking]?.pid;
    const peak =
        pid && (isPart || state.process < 0)
            ? `at the peak of ${pid}`
            : isPart
              ? "at the process's peak"
              : "at peak";
    /** @type {(metric: Metric, words: string) => HTMLElement} */
    const total = (metric, words) => {
        const value = selection.totals[metric];
        const figure = html("b", { class: metric, "data-value": value }, METRICS[metric].format(value));
        return html(
            "span",
            { class: "fact", title: METRICS[metric].meaning },
            figure,
            errorMark(value, variances?.totals[metric]),
            ` ${words}`,
        );
    };
    const ownBytes = isPart ? ownPeak(profile, state) : 0;
    const own = html(
        "b",
        { class: "own-peak", "data-value": ownBytes },
        `${variances ? "≈" : "≥"} ${formatBytes(ownBytes)}`,
    );
    return [
        total("calls", "calls"),
        total("bytes", "requested"),
        isPart && html("span", "fact", own, " at its own peak"),
        total("peak", peak),
        total("live", "at end"),
    ];
}

/**
 * @param {App} app
 * @returns {View & {focus: () => void}} which focuses where the arrow keys work in the present tab
 */
export function createWorkspace(app) {
    const names = offeredViews(app.profile).views;
    const views = new Map(names.map((name) => [name, TABS[name].create(app)]));
    const detail = createLineDetail(app);
    const tabs = html("nav", "tabs");
    const totals = html("span", "totals");
    const expander = html("span", "expander");
    const search = html("input", {
        type: "search",
        id: "search",
        placeholder: "Search  /",
        "aria-label": "Search",
    });
    search.addEventListener("input", () => app.update({ search: search.value }, search.value && "search"));
    const bar = html("div", "toolbar tab-bar", tabs, totals, html("span", "tools", search, expander));
    const card = html("section", "card", bar, ...[...views.values()].map((view) => view.element));
    const draw = () => {
        const { state } = app;
        const expanding = {
            "aria-pressed": state.expand,
            "aria-label": "Expand",
            title: "Hide or show the findings and the timeline",
        };
        fill(tabs, choice(app, "view", names, TABS));
        fill(totals, ...totalFacts(app));
        fill(expander, action(app, "expand", { expand: !state.expand }, expanding, "↕"));
        if (search.value !== state.search) search.value = state.search;
        search.hidden = !TABS[state.view].canSearch;
        // Views measure themselves, so the layout must be settled first.
        detail.element.hidden = state.line < 0;
        for (const [name, view] of views) view.element.hidden = name !== state.view;
        views.get(state.view)?.draw();
        detail.draw();
    };
    const focus = () => {
        const stop =
            views.get(app.state.view)?.element.querySelector('[tabindex="0"]') ??
            tabs.querySelector('[aria-pressed="true"]');
        if (stop instanceof HTMLElement) stop.focus({ preventScroll: true });
    };
    return { element: html("div", "workspace", card, detail.element), draw, focus };
}
