// A dialog with a button that closes it.
import { html } from "./dom.js";

/**
 * @param {string} title
 * @param {HTMLElement} content
 */
export function dialog(title, content) {
    const close = html("form", { method: "dialog" }, html("button", "", "Close"));
    return html("dialog", { "aria-label": title }, html("h2", "", title), content, close);
}
