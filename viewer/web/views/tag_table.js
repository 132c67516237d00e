// The table of tags. Picking one keeps only its blocks in every view.
import { METRICS, METRIC_NAMES, select } from "../model/selection.js";
import { fill, html } from "./dom.js";
import { errorMark } from "./figures.js";
import { figureCell, pickableRow, placeCell, sortHeading, table } from "./table.js";

/** @import { App, View } from "./dom.js" */

/**
 * @param {App} app
 * @returns {View}
 */
export function createTagTable(app) {
    const scroller = html("div", "scroller wide");
    const draw = () => {
        const { profile, state } = app;
        const all = select(profile, { ...state, tag: -1 });
        const metric = METRIC_NAMES.find((key) => key === state.sort) ?? state.metric;
        const tags = [...profile.tags.keys()]
            .filter((tag) => tag === state.tag || Object.values(all.tags[tag]).some(Boolean))
            .sort((a, b) =>
                state.sort === "place"
                    ? profile.tags[a].localeCompare(profile.tags[b], "en", { numeric: true })
                    : all.tags[b][metric] - all.tags[a][metric],
            );
        const rows = (state.reverse ? tags.reverse() : tags).map((tag) => {
            const cells = METRIC_NAMES.map((key) => {
                const value = all.tags[tag][key];
                const error = errorMark(value, all.variances?.tags[tag][key]);
                return figureCell(key, value, all.totals[key], METRICS[key].format(value), error);
            });
            const isChosen = state.tag === tag;
            const change = { tag: isChosen ? -1 : tag, zoom: 0 };
            return pickableRow(
                app,
                `tag-${tag}`,
                isChosen,
                change,
                placeCell(profile.tags[tag], ""),
                ...cells,
            );
        });
        const headings = [
            sortHeading(app, { key: "place", label: "Tag", meaning: "That a block had when it began" }),
            ...METRIC_NAMES.map((key) => sortHeading(app, { key, ...METRICS[key] })),
        ];
        fill(scroller, table("tags", "Tags", headings, rows));
    };
    const status = html(
        "p",
        "status",
        "Pick a tag to keep only its blocks in the timeline, the flame graph and the lines.",
    );
    return { element: html("div", "pane", scroller, status), draw };
}
