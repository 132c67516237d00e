// Makes elements. Text only ever becomes a text node or an attribute's value, so no name can be markup.

/**
 * @import { Profile } from "../model/data.js"
 * @import { Selection } from "../model/selection.js"
 * @import { State } from "../model/state.js"
 *
 * @typedef {object} App What every view draws from.
 * @property {Profile} profile
 * @property {State} state
 * @property {Selection} selection of the state's range and threads
 * @property {(process: number) => Selection} wholeRunOf one process, or all for -1
 * @property {(change: Partial<State>, gesture?: string) => void} update
 *   Changes in a row that name the same gesture are one step of history.
 * @property {(change: Partial<State>) => string} address
 *
 * @typedef {{element: HTMLElement, draw: () => void}} View
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | undefined | EventListener>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes a function is a listener for the event that its key names
 * @param {Child[]} children
 */
function build(element, attributes, children) {
    for (const [key, value] of Object.entries(attributes)) {
        if (typeof value === "function") element.addEventListener(key, value);
        else if (value !== undefined) element.setAttribute(key, String(value));
    }
    fill(element, ...children);
    return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
    element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes or just the class
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
    const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
    return build(document.createElement(tag), all, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
    return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A button that changes the state. `key` lets the focus find it again once it has been redrawn.
 * @param {App} app
 * @param {string} key
 * @param {Partial<State>} change
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function action(app, key, change, attributes, ...children) {
    return html("button", { "data-key": key, click: () => app.update(change), ...attributes }, ...children);
}

/**
 * A link that changes the state.
 * @param {App} app
 * @param {string} className
 * @param {Partial<State>} change
 * @param {Child[]} children
 */
export function link(app, className, change, ...children) {
    const follow = (/** @type {Event} */ event) => {
        event.preventDefault();
        app.update(change);
    };
    return html("a", { class: className, href: app.address(change), click: follow }, ...children);
}

/**
 * "parse.c:12" or "worker (42)". Where room is short, the name is cut and the number is not.
 * @param {string} place
 */
export function placeLabel(place) {
    const [, name, number] = place.match(/^(.*?)(:\d+| \(\d+\))?$/s) ?? [];
    return html("b", "place-label", name && html("span", "", name), number && html("span", "number", number));
}

/**
 * @param {string} title
 * @param {string} remark
 */
export function sectionTitle(title, remark) {
    return html("h3", "", title, html("span", "faint", ` ${remark}`));
}

/**
 * A row of buttons, of which the one for the current value is pressed.
 * @template {keyof State} K
 * @param {App} app
 * @param {K} key
 * @param {State[K][]} values
 * @param {Record<string, {label: string, meaning?: string}>} words for each value
 */
export function choice(app, key, values, words) {
    const buttons = values.map((value) => {
        const { label, meaning } = words[String(value)];
        const attributes = { "aria-pressed": app.state[key] === value, title: meaning };
        return action(app, `${key}-${value}`, { [key]: value }, attributes, label);
    });
    return html("div", { class: "choice", role: "group", "aria-label": key }, ...buttons);
}

/**
 * A bar behind a cell's text.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {number} part
 * @param {number} whole
 */
export function withShare(element, part, whole) {
    element.style.setProperty("--share", `${whole > 0 ? Math.min(part / whole, 1) * 100 : 0}%`);
    return element;
}

/**
 * Remembers the last answer of `compute`, for as long as its arguments stay the same.
 * @template {unknown[]} A
 * @template R
 * @param {(...inputs: A) => R} compute
 * @returns {(...inputs: A) => R}
 */
export function remembered(compute) {
    /** @type {{inputs: A, result: R} | undefined} */
    let last;
    return (...inputs) => {
        if (!last || last.inputs.some((input, i) => input !== inputs[i]))
            last = { inputs, result: compute(...inputs) };
        return last.result;
    };
}
