// The flame graph, with the outermost frames at the top.
import { hasLine } from "../model/data.js";
import { calleeFlame, callerFlame, childrenOf, flameValues, searchFlame } from "../model/flame.js";
import { METRICS, METRIC_NAMES } from "../model/selection.js";
import { hasOwnCode } from "../model/state.js";
import { formatShare } from "../model/units.js";
import { action, choice, fill, html, remembered } from "./dom.js";

/**
 * @import { Profile } from "../model/data.js"
 * @import { Box } from "../model/flame.js"
 * @import { App, View } from "./dom.js"
 *
 * @typedef {{box: Box, depth: number, left: number, width: number}} Placed in shares of the graph's width
 */

const ROW_HEIGHT = 20;
const TRUNK_SHARE = 0.9;
const MIN_PIXELS = 2;
const MIN_LABEL_PIXELS = 24;
const MIN_VALUE_PIXELS = 150;
const MAX_BOXES = 4000;

/**
 * Row by row, so that where there are too many boxes it is the deepest that wait for a zoom.
 * @param {Box} zoomed
 * @param {Float64Array} values
 * @param {number} pixels
 */
function layOut(zoomed, values, pixels) {
    const path = [];
    for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent) path.unshift(box);
    /** @type {Placed[]} */
    const placed = path.map((box, depth) => ({ box, depth, left: 0, width: 1 }));
    for (let i = placed.length - 1; i < placed.length && placed.length < MAX_BOXES + path.length; i++) {
        let { left } = placed[i];
        for (const box of childrenOf(placed[i].box, values)) {
            const width = values[box.id] / values[zoomed.id];
            if (width * pixels >= MIN_PIXELS) placed.push({ box, depth: placed[i].depth + 1, left, width });
            left += width;
        }
    }
    return placed;
}

/**
 * The row to bring to the top: the one above the first match, or above the end of the trunk that most stacks share.
 * @param {Placed[]} placed
 * @param {boolean[]} [isMatch]
 */
function firstRowOfInterest(placed, isMatch) {
    const match = placed.find(({ box }) => isMatch?.[box.id]);
    const fork = placed.filter(({ width }) => width >= TRUNK_SHARE).pop();
    return Math.max(((match ?? fork)?.depth ?? 0) - 1, 0);
}

/** @implements {View} */
export class FlameGraph {
    controls = html("div", "toolbar");
    graph = html("div", "boxes");
    scroller = html("div", "scroller", this.graph);
    status = html("p", { class: "status", role: "status" });
    element = html("div", "pane flame", this.controls, this.scroller, this.status);
    /** @type {Map<Element, Placed>} */
    placed = new Map();
    restingStatus = "";
    shapeOf = remembered(
        (
            /** @type {Profile} */ profile,
            /** @type {boolean} */ isInverted,
            /** @type {boolean} */ isFolded,
        ) => (isInverted ? callerFlame : calleeFlame)(profile, { isFolded }),
    );
    valuesOf = remembered(flameValues);
    /** The reader's own scrolling stands until what is shown changes. */
    scrolledFor = "";

    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.graph.addEventListener("click", (event) => this.open(this.placedAt(event)?.box));
        this.graph.addEventListener("keydown", (event) => this.key(event));
        for (const name of ["pointerover", "focusin"])
            this.graph.addEventListener(name, (event) => this.describe(this.placedAt(event)?.box));
        this.graph.addEventListener("pointerleave", () => this.describe(undefined));
    }

    get flame() {
        return this.shapeOf(this.app.profile, this.app.state.invert, this.app.state.fold);
    }

    get values() {
        return this.valuesOf(this.app.profile, this.flame, this.app.selection, this.app.state.metric);
    }

    /** @param {Event} event */
    placedAt({ target }) {
        const element = target instanceof Element && target.closest(".box");
        return element ? this.placed.get(element) : undefined;
    }

    /**
     * A line opens. A box with anything beneath it zooms.
     * @param {Box} [box]
     */
    open(box) {
        if (!box) return;
        const change = box.line >= 0 ? { line: box.line } : {};
        this.app.update(box.children.size || box.line < 0 ? { ...change, zoom: box.id } : change);
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        const from = this.placedAt(event);
        if (!from || event.altKey) return;
        const all = [...this.placed];
        const row = all.filter(([, { depth }]) => depth === from.depth);
        const column = row.findIndex(([, placed]) => placed === from);
        /** @type {Record<string, [Element, Placed] | undefined>} */
        const targets = {
            ArrowUp: all.find(([, { box }]) => box === from.box.parent),
            ArrowDown: all.find(([, { box }]) => box.parent === from.box),
            ArrowLeft: row[column - 1],
            ArrowRight: row[column + 1],
        };
        if (event.key in targets) event.preventDefault();
        const element = targets[event.key]?.[0];
        if (element instanceof HTMLElement) element.focus();
    }

    /** @param {number} value */
    figure(value) {
        return `${METRICS[this.app.state.metric].format(value)} (${formatShare(value, this.values[0])})`;
    }

    /** @param {Box} [box] */
    describe(box) {
        if (!box) return fill(this.status, this.restingStatus);
        const { location, kind, name } = box;
        const place =
            kind === "line" && location
                ? `${location.file}:${location.number}`
                : location?.file || location?.module;
        fill(
            this.status,
            html("b", "", this.figure(this.values[box.id])),
            ` ${location?.fullName ?? name} `,
            html("span", "faint", place),
        );
    }

    /**
     * @param {Placed} placed
     * @param {number} pixels
     * @param {Box} zoomed
     * @param {boolean | undefined} isMatch
     */
    drawBox({ box, depth, left, width }, pixels, zoomed, isMatch) {
        const { profile, state } = this.app;
        const value = this.values[box.id];
        const line = profile.lines[box.line];
        const classes = [
            "box",
            box.kind,
            box.id < zoomed.id && "above",
            line?.index === state.line && "chosen",
        ];
        if (isMatch !== undefined) classes.push(isMatch ? "match" : "miss");
        const element = html(
            "button",
            {
                class: classes.filter(Boolean).join(" "),
                tabindex: box === zoomed ? 0 : -1,
                "data-key": `box-${box.id}`,
                "data-value": value,
                "aria-label": box.name,
            },
            width * pixels >= MIN_LABEL_PIXELS &&
                html(
                    "span",
                    "name",
                    box.name,
                    line && hasLine(line.location) && html("code", "", ` ${line.text}`),
                ),
            width * pixels >= MIN_VALUE_PIXELS && html("span", "value", METRICS[state.metric].format(value)),
        );
        Object.assign(element.style, {
            top: `${depth * ROW_HEIGHT}px`,
            left: `${left * 100}%`,
            width: `${width * 100}%`,
        });
        return element;
    }

    drawControls() {
        const { app } = this;
        const { invert, fold, zoom } = app.state;
        const foldTitle = "Hide the frames of libraries, allocators and async runtimes";
        fill(
            this.controls,
            choice(
                app,
                "metric",
                METRIC_NAMES.map((metric) => [metric, METRICS[metric].label, METRICS[metric].meaning]),
            ),
            action(
                app,
                "invert",
                { invert: !invert, zoom: 0 },
                { "aria-pressed": invert, title: "Start from what allocates" },
                "Invert",
            ),
            hasOwnCode(app.profile) &&
                action(
                    app,
                    "fold",
                    { fold: !fold, zoom: 0 },
                    { "aria-pressed": fold, title: foldTitle },
                    "Fold libraries",
                ),
            zoom > 0 && action(app, "unzoom", { zoom: 0 }, {}, "Reset zoom"),
        );
    }

    draw() {
        const { profile, state } = this.app;
        const { flame, values } = this;
        this.drawControls();
        const zoomed = values[state.zoom] > 0 ? flame.boxes[state.zoom] : flame.boxes[0];
        const found = state.search.trim() ? searchFlame(profile, flame, values, state.search) : null;
        const pixels = this.graph.clientWidth;
        const placed = values[0] > 0 ? layOut(zoomed, values, pixels) : [];
        this.placed = new Map(
            placed.map((one) => [this.drawBox(one, pixels, zoomed, found?.isMatch[one.box.id]), one]),
        );
        const { label, meaning } = METRICS[state.metric];
        fill(
            this.graph,
            ...this.placed.keys(),
            !placed.length && html("p", "empty", `${label}: none in this range.`),
        );
        this.graph.style.height = `${((placed.at(-1)?.depth ?? 2) + 1) * ROW_HEIGHT}px`;
        const shown = [state.invert, state.fold, state.metric, state.search, zoomed.id].join();
        if (shown !== this.scrolledFor)
            this.scroller.scrollTop = firstRowOfInterest(placed, found?.isMatch) * ROW_HEIGHT;
        this.scrolledFor = shown;
        const isMerged = found && flame.boxes.some(({ kind, id }) => kind === "merged" && values[id] > 0);
        this.restingStatus = found
            ? `The search matches ${this.figure(found.sum)}${isMerged ? ", and cannot see into merged stacks" : ""}.`
            : `Width: ${meaning.toLowerCase()}. Click a box to zoom, or a line to open it.`;
        this.describe(undefined);
    }
}
