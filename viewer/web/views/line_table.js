// The sortable table of lines.
import { COMPARED, baselineOf, changesByLine, gainOf } from "../model/baseline.js";
import { hasLine } from "../model/data.js";
import { mentions } from "../model/flame.js";
import { WASTES } from "../model/holders.js";
import { shownAccount } from "../model/processes.js";
import { METRICS, METRIC_NAMES } from "../model/selection.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { fill, html } from "./dom.js";
import { errorMark, gainMark } from "./figures.js";
import { figureCell, pickableRow, placeCell, sortHeading, table } from "./table.js";

/**
 * @import { Line } from "../model/data.js"
 * @import { Metric } from "../model/selection.js"
 * @import { State } from "../model/state.js"
 * @import { Change } from "../model/types.js"
 * @import { App, Child, View } from "./dom.js"
 *
 * @typedef {{line?: Line, change?: Change, place: string}} Entry One that is gone since the baseline has no line.
 *
 * @typedef {object} Column
 * @property {State["sort"]} key
 * @property {string} label
 * @property {string} meaning
 * @property {(entry: Entry) => number | undefined} value
 * @property {(value: number, entry: Entry) => Child[]} content
 * @property {number} [total] only for a figure that a line is listed for
 */

const ROWS_AT_ONCE = 200;
const BYTES_PER_NOTABLE_BYTE = 20;

/**
 * @param {App} app
 * @param {Metric} key
 * @returns {Column}
 */
function metricColumn({ selection }, key) {
    return {
        key,
        ...METRICS[key],
        value: ({ line }) => (line ? selection.lines[line.index][key] : 0),
        content: (value, { line, change }) => [
            METRICS[key].format(value),
            line && errorMark(value, selection.variances?.lines[line.index][key]),
            change && gainMark(gainOf(change, key), key),
        ],
        total: selection.totals[key],
    };
}

/**
 * Only where some line's mappings are worth a column.
 * @param {App} app
 * @returns {Column[]}
 */
function mappedColumns({ profile, state }) {
    const account = shownAccount(profile, state);
    const bytes = new Map(account?.mappedLines.map(({ line, mapped, stacks }) => [line, mapped + stacks]));
    const total = [...bytes.values()].reduce((sum, value) => sum + value, 0);
    if (!account || (total * BYTES_PER_NOTABLE_BYTE < account.peak.rss_bytes && state.sort !== "mapped"))
        return [];
    const meaning = `Resident in its mappings and its threads' stacks, at ${formatDuration(account.momentNs)}`;
    const value = (/** @type {Entry} */ { line }) => bytes.get(line?.index ?? -1) ?? 0;
    return [{ key: "mapped", label: "Mapped", meaning, value, content: (sum) => [formatBytes(sum)], total }];
}

/**
 * Any loss is worth a column, but a little spare room is not.
 * @param {App} app
 * @returns {Column[]}
 */
function wasteColumns({ profile, state }) {
    const peakBytes = Math.max(...profile.processes.map((process) => process.peakBytes));
    return WASTES.flatMap(({ key, label, meaning }) => {
        const value = (/** @type {{line?: Line}} */ { line }) => line?.facts?.[`${key}_bytes`] ?? undefined;
        const sum = profile.lines.reduce((bytes, line) => bytes + (value({ line }) ?? 0), 0);
        if (state.sort !== key && sum <= (key === "lost" ? 0 : peakBytes / BYTES_PER_NOTABLE_BYTE)) return [];
        return [
            {
                key,
                label,
                meaning: `${meaning}; by the last scans of all processes`,
                value,
                content: (bytes) => [formatBytes(bytes)],
            },
        ];
    });
}

/**
 * @param {Change[]} changes the most prominent first
 * @returns {Column}
 */
function changeColumn(changes) {
    const ranks = new Map(changes.map((change, rank) => [change, changes.length - rank]));
    const words = (/** @type {Change} */ { status, isWholeFunction }) =>
        isWholeFunction ? "whole function" : status === "kept" ? "changed" : status;
    return {
        key: "change",
        label: "Change",
        meaning: "Since the baseline; the greatest share of any figure comes first",
        value: ({ change }) => change && ranks.get(change),
        content: (_, { change }) => [change && words(change)],
    };
}

/** @type {Column[]} */
const TYPICAL_COLUMNS = [
    {
        key: "size",
        label: "Size",
        meaning: "The typical size of a block, over the whole run",
        value: ({ line }) => line?.facts?.typical_size_bytes ?? undefined,
        content: (bytes) => [formatBytes(bytes)],
    },
    {
        key: "lifetime",
        label: "Lifetime",
        meaning: "The typical lifetime of a block, over the whole run",
        value: ({ line }) => line?.facts?.typical_lifetime_ns ?? undefined,
        content: (ns) => [formatDuration(ns)],
    },
];

/**
 * The chosen line's panel has the typical figures, and needs their room.
 * @param {App} app
 */
function columnsOf(app) {
    const baseline = baselineOf(app.profile, app.state);
    if (baseline) return [changeColumn(baseline.changes), ...COMPARED.map((key) => metricColumn(app, key))];
    return [
        ...mappedColumns(app),
        ...wasteColumns(app),
        ...METRIC_NAMES.map((key) => metricColumn(app, key)),
        ...(app.state.line < 0 ? TYPICAL_COLUMNS : []),
    ];
}

/**
 * @param {App} app
 * @param {Column[]} columns
 * @returns {Entry[]}
 */
function sortedEntries({ profile, state }, columns) {
    const baseline = baselineOf(profile, state);
    const changes = baseline && changesByLine(baseline);
    const search = state.search.trim().toLowerCase();
    const present = profile.lines
        .filter((line) => mentions(search, line.location, line))
        .map((line) => ({ line, change: changes?.get(line.index), place: line.place }))
        .filter((entry) => entry.change || columns.some(({ value, total }) => total && value(entry)));
    const gone = (baseline?.changes ?? [])
        .filter(({ lines, oldPlace }) => !lines.length && oldPlace?.toLowerCase().includes(search))
        .map((change) => ({ change, place: change.oldPlace ?? "" }));
    const { value } = [...columns, ...TYPICAL_COLUMNS].find(({ key }) => key === state.sort) ?? columns[0];
    const entries = [...present, ...gone].sort((a, b) =>
        state.sort === "place"
            ? a.place.localeCompare(b.place, "en", { numeric: true })
            : (value(b) ?? -1) - (value(a) ?? -1),
    );
    return state.reverse ? entries.reverse() : entries;
}

/** @param {Line} line */
function noteOn({ text, location }) {
    return text || (hasLine(location) ? location.name : location.module.split("/").pop());
}

/**
 * @param {App} app
 * @param {Column[]} columns
 * @param {Entry} entry
 */
function row(app, columns, entry) {
    const { line, change, place } = entry;
    const cells = columns.map(({ key, value, content, total }) => {
        const figure = value(entry);
        return figureCell(key, figure, total ?? 0, ...(figure === undefined ? [] : content(figure, entry)));
    });
    const name = placeCell(place, line ? noteOn(line) : change?.oldText, line?.location.fullName);
    if (!line) return html("tr", { class: "gone", tabindex: -1 }, name, ...cells);
    return pickableRow(
        app,
        `row-${line.index}`,
        app.state.line === line.index,
        { line: line.index },
        name,
        ...cells,
    );
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createLineTable(app) {
    const scroller = html("div", "scroller wide");
    let limit = ROWS_AT_ONCE;
    const showMore = () => {
        limit *= 4;
        draw();
    };
    const draw = () => {
        const columns = columnsOf(app);
        const entries = sortedEntries(app, columns);
        const place = sortHeading(app, {
            key: "place",
            label: "Line",
            meaning: "The innermost line of your own code",
        });
        const headings = [place, ...columns.map((column) => sortHeading(app, column))];
        const rows = entries.slice(0, limit).map((entry) => row(app, columns, entry));
        const more = `Show more of the ${formatCount(entries.length)} lines`;
        fill(
            scroller,
            table("", "Lines", headings, rows),
            !entries.length && html("p", "empty", "No line matches."),
            entries.length > limit && html("button", { class: "more", click: showMore }, more),
        );
    };
    return { element: html("div", "pane", scroller), draw };
}
