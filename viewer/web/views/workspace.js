// The lower half of the page: the tabs, the totals of the range, the search, and the chosen line beside them.
import { METRICS } from "../model/selection.js";
import { action, choice, fill, html } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { createLineDetail } from "./line_detail.js";
import { createLineTable } from "./line_table.js";
import { createPageMaps } from "./page_maps.js";

/** @import { App, View } from "./dom.js" */

const TOTALS = /** @type {const} */ ([
    ["calls", "calls"],
    ["bytes", "requested"],
    ["peak", "at peak"],
    ["live", "at end"],
]);

/**
 * @param {App} app
 * @returns {View}
 */
export function createWorkspace(app) {
    const views = { flame: new FlameGraph(app), lines: createLineTable(app), pages: createPageMaps(app) };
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
    search.addEventListener("input", () => app.update({ search: search.value }));
    const bar = html("div", "toolbar tab-bar", tabs, totals, search, expander);
    const card = html("section", "card", bar, ...Object.values(views).map((view) => view.element));
    const draw = () => {
        const { state, selection, profile } = app;
        fill(
            tabs,
            choice(app, "view", [
                ["flame", "Flame graph"],
                ["lines", "Lines"],
                ["pages", "Heap pages"],
            ]),
        );
        const about = profile.sampleIntervalBytes ? "≈ " : "";
        const facts = TOTALS.map(([metric, words]) => {
            const value = selection.totals[metric];
            const figure = html(
                "b",
                { class: metric, "data-value": value },
                about + METRICS[metric].format(value),
            );
            return html("span", { class: "fact", title: METRICS[metric].meaning }, figure, ` ${words}`);
        });
        fill(totals, ...facts);
        const title = "Hide or show the findings and the timeline";
        fill(
            expander,
            action(
                app,
                "expand",
                { expand: !state.expand },
                { "aria-pressed": state.expand, "aria-label": "Expand", title },
                "↕",
            ),
        );
        if (search.value !== state.search) search.value = state.search;
        search.hidden = state.view === "pages";
        // Views measure themselves, so the layout must be settled first.
        detail.element.hidden = state.line < 0;
        for (const [name, view] of Object.entries(views)) view.element.hidden = name !== state.view;
        views[state.view].draw();
        detail.draw();
    };
    return { element: html("div", "workspace", card, detail.element), draw };
}
