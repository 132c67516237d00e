// What the scans say of one line: what its blocks waste, and who holds them.
import { WASTES, pathTo, shownHolders } from "../model/holders.js";
import { processCount } from "../model/processes.js";
import { formatBytes } from "../model/units.js";
import { html, link, sectionTitle, withShare } from "./dom.js";
import { boldBytes } from "./figures.js";

/**
 * @import { Line } from "../model/data.js"
 * @import { App } from "./dom.js"
 */

const LISTED_HOLDERS = 4;

/**
 * @param {App} app
 * @param {Line} line
 */
function holderRows(app, line) {
    const flame = shownHolders(app.profile, app.state);
    if (!flame) return [];
    const steps = flame.boxes.filter((box) => box.line === line.index).slice(0, LISTED_HOLDERS);
    return steps.map((box) => {
        const [root, ...path] = pathTo(flame, box);
        const words = path.map(
            ({ id, field, name }) => `${field ? ` .${field}` : ""}${id === box.id ? "" : ` → ${name}`}`,
        );
        const text = root.name + words.join("").replace(/^ \./, ".");
        const bytes = flame.values[box.id];
        const figure = html("td", { class: "figure", title: "Retained" }, formatBytes(bytes));
        return html(
            "tr",
            "",
            withShare(figure, bytes, flame.values[steps[0].id]),
            html("td", { title: text }, link(app, "", { view: "holders", step: root.id }, text)),
        );
    });
}

/**
 * @param {App} app
 * @param {Line} line
 */
export function holderFacts(app, line) {
    const wastes = WASTES.flatMap(({ key, meaning }) => {
        const bytes = line.facts?.[`${key}_bytes`];
        if (!bytes) return [];
        return html("span", { class: `waste ${key}`, title: meaning }, boldBytes(bytes), ` ${key}`);
    });
    const rows = holderRows(app, line);
    if (!wastes.length && !rows.length) return [];
    return [
        sectionTitle("Holders", "by the last scan"),
        rows.length > 0 && html("table", "callers held-by", ...rows),
        wastes.length > 0 &&
            html(
                "p",
                "wastes",
                ...wastes,
                processCount(app.profile) > 1 && html("span", "faint", "in all processes"),
            ),
    ];
}
