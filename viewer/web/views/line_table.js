// The sortable table of lines.
import { hasLine } from "../model/data.js";
import { mentions } from "../model/flame.js";
import { METRICS, METRIC_NAMES } from "../model/selection.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { action, fill, html, withShare } from "./dom.js";

/**
 * @import { Line } from "../model/data.js"
 * @import { State } from "../model/state.js"
 * @import { App, View } from "./dom.js"
 *
 * @typedef {object} Column
 * @property {State["sort"]} key
 * @property {string} label
 * @property {string} meaning
 * @property {(line: Line) => number | undefined} value
 * @property {(value: number) => string} format
 * @property {number} [total]
 */

const ROWS_AT_ONCE = 200;

/**
 * @param {App} app
 * @returns {Column[]}
 */
function columnsOf({ selection }) {
    return [
        ...METRIC_NAMES.map((key) => ({
            key,
            ...METRICS[key],
            value: (/** @type {Line} */ line) => selection.lines[line.index][key],
            total: selection.totals[key],
        })),
        {
            key: "size",
            label: "Size",
            meaning: "The typical size of a block, over the whole run",
            value: (line) => line.facts?.typical_size_bytes ?? undefined,
            format: formatBytes,
        },
        {
            key: "lifetime",
            label: "Lifetime",
            meaning: "The typical lifetime of a block, over the whole run",
            value: (line) => line.facts?.typical_lifetime_ns ?? undefined,
            format: formatDuration,
        },
    ];
}

/**
 * @param {App} app
 * @param {Column[]} columns
 */
function sortedLines({ profile, selection, state }, columns) {
    const value = columns.find(({ key }) => key === state.sort)?.value;
    const lines = profile.lines.filter(
        (line) =>
            Object.values(selection.lines[line.index]).some(Boolean) &&
            mentions(state.search, line.location, line),
    );
    lines.sort((a, b) =>
        value ? (value(b) ?? -1) - (value(a) ?? -1) : a.place.localeCompare(b.place, "en", { numeric: true }),
    );
    return state.reverse ? lines.reverse() : lines;
}

/**
 * @param {App} app
 * @param {Pick<Column, "key" | "label" | "meaning">} column
 */
function heading(app, { key, label, meaning }) {
    const { sort, reverse } = app.state;
    const order = reverse === (key === "place") ? "descending" : "ascending";
    const button = action(
        app,
        `sort-${key}`,
        { sort: key, reverse: sort === key && !reverse },
        { title: meaning },
        label,
    );
    return html("th", { class: key, scope: "col", "aria-sort": sort === key ? order : undefined }, button);
}

/**
 * @param {App} app
 * @param {Column[]} columns
 * @param {Line} line
 * @param {boolean} isTabStop
 */
function row(app, columns, line, isTabStop) {
    const cells = columns.map(({ key, value, format, total }) => {
        const figure = value(line);
        const attributes = { class: `${key} figure${figure ? "" : " faint"}`, "data-value": figure };
        return withShare(
            html("td", attributes, figure === undefined ? "" : format(figure)),
            figure ?? 0,
            total ?? 0,
        );
    });
    const { place, text, location, index } = line;
    const note = text || (hasLine(location) ? location.name : location.module.split("/").pop());
    const name = html(
        "td",
        { class: "place", title: location.fullName },
        html("b", "", place),
        " ",
        html("code", "", note),
    );
    const open = () => app.update({ line: index });
    const attributes = {
        tabindex: isTabStop ? 0 : -1,
        "data-key": `row-${index}`,
        "aria-selected": app.state.line === index,
    };
    return html("tr", { ...attributes, click: open }, ...cells, name);
}

/** @param {KeyboardEvent} event */
function moveInTable(event) {
    if (!(event.target instanceof HTMLTableRowElement)) return;
    const { previousElementSibling, nextElementSibling } = event.target;
    /** @type {Record<string, Element | null>} */
    const targets = { ArrowUp: previousElementSibling, ArrowDown: nextElementSibling };
    const target = targets[event.key];
    if (target instanceof HTMLElement) target.focus();
    else if (event.key === "Enter") event.target.click();
    else return;
    event.preventDefault();
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createLineTable(app) {
    const scroller = html("div", "scroller");
    scroller.addEventListener("keydown", moveInTable);
    let limit = ROWS_AT_ONCE;
    const showMore = () => {
        limit *= 4;
        draw();
    };
    const draw = () => {
        const columns = columnsOf(app);
        const lines = sortedLines(app, columns);
        const shown = lines.slice(0, limit);
        const stop = shown.find(({ index }) => index === app.state.line) ?? shown[0];
        const place = heading(app, {
            key: "place",
            label: "Line",
            meaning: "The innermost line of your own code",
        });
        const head = html(
            "thead",
            "",
            html("tr", "", ...columns.map((column) => heading(app, column)), place),
        );
        const body = html("tbody", "", ...shown.map((line) => row(app, columns, line, line === stop)));
        fill(
            scroller,
            html(
                "table",
                { class: app.state.line < 0 ? "lines" : "lines narrow", role: "grid", "aria-label": "Lines" },
                head,
                body,
            ),
            !lines.length && html("p", "empty", "No line matches."),
            lines.length > limit &&
                html(
                    "button",
                    { class: "more", click: showMore },
                    `Show more of the ${formatCount(lines.length)} lines`,
                ),
        );
    };
    return { element: html("div", "pane", scroller), draw };
}
