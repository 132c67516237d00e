// The source around a line, with calls and bytes in the margin.
import { formatBytes, formatCount } from "../model/units.js";
import { html } from "./dom.js";
import { errorMark } from "./figures.js";

/**
 * @import { Line } from "../model/data.js"
 * @import { Figures } from "../model/selection.js"
 * @import { App } from "./dom.js"
 */

const CONTEXT_LINES = 12;

/**
 * @param {Figures} [figures]
 * @param {Figures} [variances]
 */
function margin(figures, variances) {
    if (!figures?.calls) return [];
    const { calls, bytes } = figures;
    return [
        `${formatCount(calls)}×`,
        errorMark(calls, variances?.calls),
        ` · ${formatBytes(bytes)}`,
        errorMark(bytes, variances?.bytes),
    ];
}

/**
 * @param {App} app
 * @param {Line} chosen
 */
export function sourceListing({ profile, selection }, { location: { file, number } }) {
    const texts = profile.source.get(file);
    if (!texts?.has(number)) {
        const reason = profile.hasSource
            ? "The source file was not found; --source-map says where it is."
            : "The source was left out.";
        return html("p", "faint", number ? reason : "This code has no line information; build it with -g.");
    }
    const lineAt = new Map(
        profile.lines
            .filter((line) => line.location.file === file)
            .map((line) => [line.location.number, line]),
    );
    const numbers = Array.from(
        { length: 2 * CONTEXT_LINES + 1 },
        (_, i) => number - CONTEXT_LINES + i,
    ).filter((at) => texts.has(at));
    const indent = Math.min(
        ...numbers.map((at) => texts.get(at)?.search(/\S/) ?? -1).filter((column) => column >= 0),
    );
    const { lines, variances } = selection;
    const rows = [];
    for (const at of numbers) {
        const index = lineAt.get(at)?.index ?? -1;
        rows.push(
            html(
                "tr",
                at === number ? "chosen" : "",
                html("td", "figure margin", ...margin(lines[index], variances?.lines[index])),
                html("td", "figure faint", String(at)),
                html("td", "text", texts.get(at)?.slice(indent)),
            ),
        );
    }
    return html(
        "div",
        { class: "source", tabindex: 0, "aria-label": "Source, with calls and bytes" },
        html("table", "", ...rows),
    );
}
