// How a figure is shown: with its error if it is an estimate, and with its gain over a baseline.
import { formatGain } from "../model/baseline.js";
import { formatError } from "../model/sampling.js";
import { formatBytes } from "../model/units.js";
import { html } from "./dom.js";

/**
 * @param {number} value
 * @param {number} [variance]
 */
export function errorMark(value, variance) {
    const text = formatError(value, variance);
    const title = "Sampled: the true figure is within this range 19 times in 20";
    return text ? html("small", { class: "error", title }, ` ${text}`) : null;
}

/**
 * @param {number} gain
 * @param {string} metric
 */
export function gainMark(gain, metric) {
    const text = formatGain(gain, metric);
    return text ? html("small", `gain ${gain > 0 ? "grew" : "shrank"}`, ` ${text}`) : null;
}

/**
 * A figure and what it is.
 * @param {string} value
 * @param {(Node | string | null | false)[]} words
 */
export function fact(value, ...words) {
    return html("span", "fact", html("b", "", value), ...words);
}

/** @param {number} bytes */
export function boldBytes(bytes) {
    return html("b", { "data-value": bytes }, formatBytes(bytes));
}
