// Who calls a line: for its blocks, and for its mappings.
import { hasLine, placeOf, sourceText } from "../model/data.js";
import { boxValues, callerFlame, childrenOf, trackValues } from "../model/flame.js";
import { METRICS } from "../model/selection.js";
import { formatBytes, formatCount, formatShare } from "../model/units.js";
import { html, remembered, sectionTitle, withShare } from "./dom.js";

/**
 * @import { Line, Location, Profile } from "../model/data.js"
 * @import { Box } from "../model/flame.js"
 * @import { Metric } from "../model/selection.js"
 * @import { App } from "./dom.js"
 */

const MAX_CALLERS = 40;
const MAX_CALLER_DEPTH = 5;
const MIN_CALLER_SHARE = 0.01;

const callersOf = remembered(
    (/** @type {Profile} */ profile, /** @type {number} */ index, /** @type {boolean} */ isFolded) => {
        const tracks = profile.callers.tracks.filter(([, line]) => line === index);
        return callerFlame(profile, { isFolded, byCallSite: true }, tracks);
    },
);

/**
 * @param {Profile} profile
 * @param {{name: string, location: Location | null}} caller
 * @param {number} indent
 * @param {number} part
 * @param {number} whole
 */
function callerRow(profile, { name, location }, indent, part, whole) {
    const place =
        location && hasLine(location) ? `${placeOf(location)} ${sourceText(profile.source, location)}` : "";
    return html(
        "tr",
        "",
        withShare(html("td", "figure", formatShare(part, whole)), part, whole),
        html(
            "td",
            { title: location?.fullName },
            `${"\u2003".repeat(indent)}← ${name} `,
            html("code", "faint", place),
        ),
    );
}

/**
 * An outline that indents only where the stacks part.
 * @param {App} app
 * @param {Line} line
 */
export function callerOutline({ profile, selection, state }, line) {
    const figures = selection.lines[line.index];
    const metric =
        /** @type {Metric[]} */ ([state.metric, "calls", "peak"]).find((key) => figures[key] > 0) ?? "live";
    const flame = callersOf(profile, line.index, state.fold);
    const values = boxValues(flame, trackValues(profile, flame, selection, metric));
    /** @type {HTMLElement[]} */
    const rows = [];
    /** @type {(parent: Box, indent: number, depth: number) => void} */
    const list = (parent, indent, depth) => {
        const children = childrenOf(parent, values).filter(
            ({ id }) => values[id] >= values[0] * MIN_CALLER_SHARE,
        );
        for (const box of depth < MAX_CALLER_DEPTH ? children : []) {
            if (rows.length >= MAX_CALLERS) return;
            rows.push(callerRow(profile, box, indent, values[box.id], values[0]));
            list(box, indent + (children.length > 1 ? 1 : 0), depth + 1);
        }
    };
    for (const box of childrenOf(flame.boxes[0], values)) list(box, 0, 0);
    return [
        sectionTitle("Callers", `by ${METRICS[metric].meaning.toLowerCase()}`),
        rows.length
            ? html("table", "callers", ...rows)
            : html("p", "faint", state.fold ? "None in your own code." : "None."),
    ];
}

/**
 * @param {Profile} profile
 * @param {number[][]} stacks the line's, as an account lists them
 */
export function mappingCallers(profile, stacks) {
    const [calls, bytes] = [1, 2].map((column) => stacks.reduce((sum, stack) => sum + stack[column], 0));
    const rows = stacks.flatMap(([, , ownBytes, ...callers]) =>
        callers.map((index, depth) => {
            const location = profile.locations[index];
            const indent = depth && stacks.length > 1 ? 1 : 0;
            return callerRow(profile, { name: location.name, location }, indent, ownBytes, bytes);
        }),
    );
    return [
        html(
            "p",
            "mapped-calls",
            `${formatCount(calls)} ${calls === 1 ? "call" : "calls"} asked for ${formatBytes(bytes)} of address space.`,
        ),
        rows.length > 0 && html("table", "callers", ...rows.slice(0, MAX_CALLERS)),
    ];
}
