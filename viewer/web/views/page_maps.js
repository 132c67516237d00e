// The heap's resident pages at a few moments, side by side, and the lines that pin them.
import { processCount, processName, shownAccount, shownProcess } from "../model/processes.js";
import { PART_MEANINGS } from "../model/rss.js";
import { bucketAt } from "../model/selection.js";
import { squaresOf } from "../model/squares.js";
import { formatBytes, formatDuration } from "../model/units.js";
import { action, fill, html, svg } from "./dom.js";
import { figureCell, heading, pickableRow, placeCell, table } from "./table.js";

/**
 * @import { Profile } from "../model/data.js"
 * @import { Square } from "../model/squares.js"
 * @import { PageMap } from "../model/types.js"
 * @import { App, View } from "./dom.js"
 */

const PARTS = ["live", "pinned", "releasable"];
const COLUMNS = [
    { part: "live", label: "Live", meaning: PART_MEANINGS.live },
    { part: "pinned", label: "Pins", meaning: "Free space on the pages that its blocks keep in use" },
    { part: "pinned left", label: "Left gaps", meaning: "Pinned free space where its blocks once lay" },
    { part: "releasable", label: "Left empty", meaning: "Releasable pages where its blocks once lay" },
];
const LISTED_LINES = 30;
const MAP_HEIGHT = 132;
const MAP_GAP = 24;
const MIN_MAP_WIDTH = 110;
const MAX_SIDE = 22;
const MIN_LIVE_SHARE = 0.15;

/**
 * @param {Profile} profile
 * @param {Square} square
 */
function describe(
    { lines },
    { bytes: [live, pinned, releasable], stretch: [address, , , , freedLine, pinner] },
) {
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
 * @param {Square[]} squares
 * @param {boolean} isLighting
 * @param {number} width
 * @param {number} side
 */
function drawMap(squares, isLighting, width, side) {
    const columns = Math.max(Math.floor(width / side), 1);
    const inner = side - (side >= 4 ? 1 : 0);
    const groups = squares.map(({ bytes, litBytes }, index) => {
        const heights = bytes.map((part) => part / (bytes[0] + bytes[1] + bytes[2] || 1));
        if (heights[0]) heights[0] = Math.max(heights[0], MIN_LIVE_SHARE);
        const scale = inner / (heights[0] + heights[1] + heights[2]);
        let y = Math.floor(index / columns) * side + inner;
        const parts = PARTS.map((part, i) => {
            if (!heights[i]) return null;
            y -= heights[i] * scale;
            const light = !isLighting ? "" : litBytes[i] * 2 >= bytes[i] ? "lit" : "unlit";
            const x = (index % columns) * side;
            return svg("rect", { class: `${part} ${light}`, x, y, width: inner, height: heights[i] * scale });
        });
        return svg("g", { "data-square": index }, ...parts);
    });
    const height = Math.ceil(squares.length / columns) * side;
    return svg("svg", { width, height, "aria-hidden": true, "shape-rendering": "crispEdges" }, ...groups);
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
    // What pins a gap is the line to change, so it comes before what left it.
    const weight = (/** @type {number[]} */ [, live, pins, left, empty]) =>
        pins + left / 2 + empty + live / 100;
    const rows = [...map.lines]
        .sort((a, b) => weight(b) - weight(a))
        .slice(0, LISTED_LINES)
        .map(([index, ...bytes]) => {
            const { place, text } = app.profile.lines[index];
            const cells = bytes.map((value, i) =>
                figureCell(COLUMNS[i].part, value, high, formatBytes(value)),
            );
            const isChosen = app.state.line === index;
            return pickableRow(
                app,
                `pinner-${index}`,
                isChosen,
                { line: isChosen ? -1 : index },
                placeCell(place, text),
                ...cells,
            );
        });
    const headings = COLUMNS.map(({ part, label, meaning }) =>
        html("th", { title: meaning }, html("i", `swatch ${part}`), ` ${label}`),
    );
    return table(
        "pinners",
        "Lines",
        [heading("place", `Line, at ${formatDuration(map.timeNs)}`), ...headings],
        rows,
    );
}

/**
 * What the chosen line is behind; "" if it is next to nothing.
 * @param {PageMap} map
 * @param {number} line
 */
function deedsOf({ lines, stretchBytes }, line) {
    const [, , pins = 0, left = 0, empty = 0] = lines.find(([index]) => index === line) ?? [];
    return [
        pins >= stretchBytes && `the ${formatBytes(pins)} that it pins`,
        left >= stretchBytes && `the ${formatBytes(left)} of gaps that it left`,
        empty >= stretchBytes && `the ${formatBytes(empty)} of pages that it left empty`,
    ]
        .filter(Boolean)
        .join(", and ");
}

/**
 * @param {App} app
 * @param {string} deeds
 * @param {number} squareBytes
 */
function explanation({ profile, state }, deeds, squareBytes) {
    const place = profile.lines[state.line]?.place;
    const lit = deeds
        ? `Lit for ${place}: ${deeds}`
        : `${place} pins next to nothing, and left next to no gaps`;
    const process = processName(profile.processes[shownProcess(profile, state)]);
    const whose = processCount(profile) > 1 ? `, of ${process}` : state.thread < 0 ? "" : ", of all threads";
    const squares = `Squares are in address order, ${formatBytes(squareBytes)} each${whose}`;
    return `${place ? lit : "Pick a line to light the pages that it pins or left"}. ${squares}.`;
}

/**
 * The maps within the range, or why there are none.
 * @param {App} app
 */
function chosenMaps({ profile, state }) {
    const { pid } = profile.processes[shownProcess(profile, state)];
    const maps = shownAccount(profile, state)?.maps;
    if (profile.sampleIntervalBytes && !maps?.length) return "A sampled log has no map of the heap.";
    if (!maps && processCount(profile) > 1)
        return `This page has no map of this process; try heapprof view --process ${pid}.`;
    if (!maps?.length) return "The pages of this heap were never counted.";
    const within = maps.filter(
        ({ timeNs }) => bucketAt(profile, timeNs) >= state.from && bucketAt(profile, timeNs) < state.to,
    );
    const times = maps.map(({ timeNs }) => formatDuration(timeNs)).join(", ");
    return within.length ? within : `No map lies in this range. There are maps at ${times}.`;
}

/**
 * All the maps have squares of one size in bytes and in pixels, so that a larger heap looks larger.
 * @param {PageMap[]} maps
 * @param {number} room
 */
function scaleOf(maps, room) {
    const width = Math.max(Math.floor((room - MAP_GAP) / Math.max(maps.length, 2)) - MAP_GAP, MIN_MAP_WIDTH);
    const squareBytes = Math.max(...maps.map(({ stretchBytes }) => stretchBytes));
    const count = Math.max(
        ...maps.map(({ stretches, stretchBytes }) => (stretches.length * stretchBytes) / squareBytes),
    );
    return {
        width,
        squareBytes,
        side: Math.min(Math.max(Math.floor(Math.sqrt((width * MAP_HEIGHT) / count)), 2), MAX_SIDE),
    };
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createPageMaps(app) {
    const scroller = html("div", "scroller wide");
    const status = html("p", { class: "status", role: "status" });
    const draw = () => {
        const { profile, state } = app;
        const maps = chosenMaps(app);
        const all = shownAccount(profile, state)?.maps ?? [];
        fill(status);
        if (typeof maps === "string") return fill(scroller, html("p", "empty", maps));
        const current = maps.find((map) => map === all[state.moment]) ?? maps[maps.length - 1];
        const deeds = deedsOf(current, state.line);
        const { width, squareBytes, side } = scaleOf(maps, scroller.clientWidth);
        const resting = explanation(app, deeds, squareBytes);
        const figures = maps.map((map) => {
            const squares = squaresOf(map, squareBytes, state.line);
            const picture = drawMap(squares, deeds !== "", width, side);
            picture.addEventListener("pointerover", ({ target }) => {
                const index =
                    target instanceof SVGRectElement ? target.parentElement?.dataset.square : undefined;
                if (index) fill(status, describe(profile, squares[Number(index)]));
            });
            picture.addEventListener("pointerleave", () => fill(status, resting));
            const moment = all.indexOf(map);
            const attributes = { class: "map", "aria-pressed": map === current };
            return action(
                app,
                `map-${moment}`,
                { moment },
                attributes,
                html("span", "caption", ...caption(map)),
                picture,
            );
        });
        fill(scroller, html("div", "maps", ...figures), lineList(app, current));
        fill(status, resting);
    };
    return { element: html("div", "pane", scroller, status), draw };
}
