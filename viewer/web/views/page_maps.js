// The heap's resident pages at a few moments, side by side, and the lines that pin them.
import { PART_MEANINGS, shownProcess } from "../model/history.js";
import { bucketAt } from "../model/selection.js";
import { formatBytes, formatDuration } from "../model/units.js";
import { action, fill, html, svg, withShare } from "./dom.js";

/**
 * @import { PageMap, Profile } from "../model/data.js"
 * @import { App, View } from "./dom.js"
 */

const PARTS = ["live", "pinned", "releasable"];
const LISTED_LINES = 30;
const MAP_HEIGHT = 132;
const MAP_GAP = 24;
const MAX_SIDE = 22;
const MIN_LIVE_SHARE = 0.15;

/**
 * For each part of a stretch, whether the line is behind it.
 * @param {number[]} stretch
 * @param {number} line
 */
function litParts([, live, pinned, , freedLine, ...pinners], line) {
    const isPinner = pinners.some((value, i) => i % 2 === 0 && value === line);
    return [isPinner && pinned > live, isPinner, freedLine === line];
}

/**
 * @param {Profile} profile
 * @param {number[]} stretch
 */
function describe({ lines }, [address, live, pinned, releasable, freedLine, pinner]) {
    /** @type {(bytes: number, words: string, line: number) => string} */
    const clause = (bytes, words, line) =>
        bytes ? `${formatBytes(bytes)} ${words} ${lines[line]?.place ?? "an unknown line"}` : "";
    const clauses = [
        live ? `${formatBytes(live)} live` : "",
        clause(pinned, "pinned, most by", pinner),
        clause(releasable, "releasable, left by", freedLine),
    ];
    return `0x${address.toString(16)}: ${clauses.filter(Boolean).join("; ")}`;
}

/**
 * Each square fills from the bottom with its parts. A live sliver is drawn thicker: it is what pins the rest.
 * @param {PageMap} map
 * @param {number} line the one to light, or -1
 * @param {number} width
 * @param {number} side
 */
function drawMap({ stretches }, line, width, side) {
    const columns = Math.max(Math.floor(width / side), 1);
    const inner = side - (side >= 4 ? 1 : 0);
    const squares = stretches.map((stretch, index) => {
        const bytes = stretch.slice(1, 4);
        const heights = bytes.map((part) => part / (bytes[0] + bytes[1] + bytes[2] || 1));
        if (heights[0]) heights[0] = Math.max(heights[0], MIN_LIVE_SHARE);
        const scale = inner / (heights[0] + heights[1] + heights[2]);
        const isLit = litParts(stretch, line);
        let y = Math.floor(index / columns) * side + inner;
        const parts = PARTS.map((part, i) => {
            if (!heights[i]) return null;
            y -= heights[i] * scale;
            const light = line < 0 ? "" : isLit[i] ? "lit" : "unlit";
            return svg("rect", {
                class: `${part} ${light}`,
                x: (index % columns) * side,
                y,
                width: inner,
                height: heights[i] * scale,
            });
        });
        return svg("g", { "data-stretch": index }, ...parts);
    });
    const height = Math.ceil(stretches.length / columns) * side;
    return svg("svg", { width, height, "aria-hidden": true, "shape-rendering": "crispEdges" }, ...squares);
}

/**
 * @param {PageMap} map
 * @param {number} part
 */
function partBytes({ stretches }, part) {
    return stretches.reduce((sum, stretch) => sum + stretch[1 + part], 0);
}

/** @param {PageMap} map */
function caption(map) {
    const sums = PARTS.map((_, part) => partBytes(map, part));
    const total = sums[0] + sums[1] + sums[2];
    const largest = sums.indexOf(Math.max(...sums));
    return [
        html("span", "", html("b", "", `At ${formatDuration(map.timeNs)}`), ` ${formatBytes(total)}`),
        html("span", "faint", `${formatBytes(sums[largest])} ${PARTS[largest]}`),
    ];
}

/**
 * @param {App} app
 * @param {PageMap} map
 */
function lineList(app, map) {
    const high = Math.max(...PARTS.map((_, part) => partBytes(map, part)));
    const weight = (/** @type {number[]} */ [, live, pinned, releasable]) => pinned + releasable + live / 100;
    const rows = [...map.lines]
        .sort((a, b) => weight(b) - weight(a))
        .slice(0, LISTED_LINES)
        .map(([index, ...bytes]) => {
            const { place, text } = app.profile.lines[index];
            const cells = bytes.map((value, part) =>
                withShare(
                    html(
                        "td",
                        { class: `figure ${PARTS[part]}${value ? "" : " faint"}`, "data-value": value },
                        formatBytes(value),
                    ),
                    value,
                    high,
                ),
            );
            const isChosen = app.state.line === index;
            const pick = html(
                "button",
                { "data-key": `pinner-${index}` },
                html("b", "", place),
                " ",
                html("code", "", text),
            );
            const click = () => app.update({ line: isChosen ? -1 : index });
            return html("tr", { "aria-selected": isChosen, click }, ...cells, html("td", "place", pick));
        });
    const headings = PARTS.map((part, i) =>
        html(
            "th",
            { title: PART_MEANINGS[part] },
            html("i", `swatch ${part}`),
            [" Live", " Pins", " Releasable"][i],
        ),
    );
    const head = html("tr", "", ...headings, html("th", "place", `Line, at ${formatDuration(map.timeNs)}`));
    return html(
        "table",
        { class: "lines pinners", role: "grid" },
        html("thead", "", head),
        html("tbody", "", ...rows),
    );
}

/**
 * @param {App} app
 * @param {PageMap} map
 * @param {boolean} isLighting
 */
function explanation({ profile, state }, map, isLighting) {
    const place = profile.lines[state.line]?.place;
    const lit = isLighting
        ? `Lit: the pages that ${place} pins or left empty`
        : `${place} pins next to nothing`;
    const squares = `Squares are in address order, ${formatBytes(map.stretchBytes)} each`;
    return `${place ? lit : "Pick a line to light the pages that it pins"}. ${squares}${state.thread < 0 ? "" : ", of all threads"}.`;
}

/**
 * The maps within the range, or why there are none.
 * @param {App} app
 */
function chosenMaps({ profile, state }) {
    const { maps } = profile.diagnosis;
    if (!maps.length)
        return profile.sampleIntervalBytes
            ? "A sampled log has no map of the heap."
            : "The heap's pages were never counted in this run.";
    if (!shownProcess(profile, state).isLead)
        return "Only the process that the verdict is about has its pages mapped.";
    const within = maps.filter(
        ({ timeNs }) => bucketAt(profile, timeNs) >= state.from && bucketAt(profile, timeNs) < state.to,
    );
    const times = maps.map(({ timeNs }) => formatDuration(timeNs)).join(", ");
    return within.length ? within : `No map lies in this range. There are maps at ${times}.`;
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createPageMaps(app) {
    const scroller = html("div", "scroller");
    const status = html("p", { class: "status", role: "status" });
    const draw = () => {
        const { profile, state } = app;
        const { maps: all, momentNs } = profile.diagnosis;
        const maps = chosenMaps(app);
        fill(status);
        if (typeof maps === "string") return fill(scroller, html("p", "empty", maps));
        const current =
            maps.find((map) => map === all[state.moment]) ??
            maps.filter(({ timeNs }) => timeNs <= momentNs).pop() ??
            maps[0];
        const isLighting = current.lines.some(
            ([line, , pinned, releasable]) =>
                line === state.line && pinned + releasable >= current.stretchBytes,
        );
        const resting = explanation(app, current, isLighting);
        const width = Math.floor((scroller.clientWidth - MAP_GAP) / Math.max(maps.length, 2)) - MAP_GAP;
        // One scale of area to bytes for all the maps, so that a larger heap looks larger.
        const bytesPerPixel =
            Math.max(...maps.map((map) => map.stretches.length * map.stretchBytes)) / (width * MAP_HEIGHT);
        const figures = maps.map((map) => {
            const side = Math.min(
                Math.max(Math.floor(Math.sqrt(map.stretchBytes / bytesPerPixel)), 2),
                MAX_SIDE,
            );
            const picture = drawMap(map, isLighting ? state.line : -1, width, side);
            picture.addEventListener("pointerover", ({ target }) => {
                const index =
                    target instanceof SVGRectElement ? target.parentElement?.dataset.stretch : undefined;
                if (index) fill(status, describe(profile, map.stretches[Number(index)]));
            });
            picture.addEventListener("pointerleave", () => fill(status, resting));
            const moment = all.indexOf(map);
            return action(
                app,
                `map-${moment}`,
                { moment },
                { class: "map", "aria-pressed": map === current },
                html("span", "caption", ...caption(map)),
                picture,
            );
        });
        fill(scroller, html("div", "maps", ...figures), lineList(app, current));
        fill(status, resting);
    };
    return { element: html("div", "pane", scroller, status), draw };
}
