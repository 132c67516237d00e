// What the tables of lines, processes and tags share: sortable headings, cells of figures, and rows to pick.
import { action, html, placeLabel, withShare } from "./dom.js";

/**
 * @import { State } from "../model/state.js"
 * @import { App, Child } from "./dom.js"
 */

/**
 * @param {App} app
 * @param {{key: State["sort"], label: string, meaning: string}} column
 */
export function sortHeading(app, { key, label, meaning }) {
    const { sort, reverse } = app.state;
    const order = reverse === (key === "place") ? "descending" : "ascending";
    const change = { sort: key, reverse: sort === key && !reverse };
    const button = action(app, `sort-${key}`, change, { title: meaning }, label);
    return html("th", { class: key, scope: "col", "aria-sort": sort === key ? order : undefined }, button);
}

/**
 * @param {string} className
 * @param {string} label
 * @param {string} [title]
 */
export function heading(className, label, title) {
    return html("th", { class: className, scope: "col", title }, html("span", "", label));
}

/**
 * With a bar for its share of `whole`.
 * @param {string} className
 * @param {number | undefined} value
 * @param {number} whole
 * @param {Child[]} content
 */
export function figureCell(className, value, whole, ...content) {
    const attributes = { class: `${className} figure${value ? "" : " faint"}`, "data-value": value };
    return withShare(html("td", attributes, ...content), value ?? 0, whole);
}

/**
 * @param {string} place
 * @param {string | null | undefined} note
 * @param {string} [title]
 */
export function placeCell(place, note, title) {
    return html("td", { class: "place", title }, html("div", "", placeLabel(place), html("code", "", note)));
}

/**
 * @param {App} app
 * @param {string} key
 * @param {boolean} isChosen
 * @param {Partial<State>} change
 * @param {Child[]} cells
 */
export function pickableRow(app, key, isChosen, change, ...cells) {
    const click = () => app.update(change);
    return html("tr", { tabindex: -1, "data-key": key, "aria-selected": isChosen, click }, ...cells);
}

/** @param {Event} event */
function moveInTable(event) {
    if (!(event instanceof KeyboardEvent && event.target instanceof HTMLTableRowElement)) return;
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
 * Tab stops at the chosen row, or else the first.
 * @param {string} className
 * @param {string} label
 * @param {Child[]} headings
 * @param {HTMLElement[]} rows
 */
export function table(className, label, headings, rows) {
    const stop = rows.find((row) => row.getAttribute("aria-selected") === "true") ?? rows[0];
    stop?.setAttribute("tabindex", "0");
    return html(
        "table",
        { class: `lines ${className}`, role: "grid", "aria-label": label, keydown: moveInTable },
        html("thead", "", html("tr", "", ...headings)),
        html("tbody", "", ...rows),
    );
}
