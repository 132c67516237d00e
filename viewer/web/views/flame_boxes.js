// Draws a tree of boxes with the root at the top, and moves through it by pointer or keys.
import { hasLine } from "../model/data.js";
import { childrenOf } from "../model/flame.js";
import { fill, html, placeLabel } from "./dom.js";

/**
 * @import { Box } from "../model/flame.js"
 * @import { App, Child } from "./dom.js"
 *
 * @typedef {{box: Box, depth: number, left: number, width: number}} Placed in shares of the graph's width
 *
 * @typedef {object} Picture
 * @property {Box[]} boxes
 * @property {Float64Array} values
 * @property {(box: Box) => Child[]} figure what a wide box has at its right end
 * @property {(box: Box) => Child[]} description for the status line
 * @property {string} resting what that line says otherwise
 * @property {string} absence what is said if there is no box
 * @property {string} identity the reader's own scrolling stands until this changes
 * @property {boolean[]} [isMatch]
 * @property {boolean} [startsAtTop] even where most of the width shares a trunk
 * @property {(box: Box, element: HTMLElement) => void} [decorate]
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

export class FlameBoxes {
    graph = html("div", "boxes");
    scroller = html("div", "scroller", this.graph);
    status = html("p", { class: "status", role: "status" });
    /** @type {Map<Element, Placed>} */
    placed = new Map();
    /** @type {Picture | undefined} */
    picture;
    scrolledFor = "";

    /**
     * @param {App} app
     * @param {"zoom" | "step"} zoomKey where the state has the box that fills the width
     */
    constructor(app, zoomKey) {
        this.app = app;
        this.zoomKey = zoomKey;
        this.graph.addEventListener("click", (event) => this.open(this.placedAt(event)?.box));
        this.graph.addEventListener("keydown", (event) => this.key(event));
        for (const name of ["pointerover", "focusin"])
            this.graph.addEventListener(name, (event) => this.describe(this.placedAt(event)?.box));
        this.graph.addEventListener("pointerleave", () => this.describe(undefined));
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
        this.app.update(box.children.size || box.line < 0 ? { ...change, [this.zoomKey]: box.id } : change);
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

    /** @param {Box} [box] */
    describe(box) {
        if (this.picture)
            fill(this.status, ...(box ? this.picture.description(box) : [this.picture.resting]));
    }

    /**
     * @param {Picture} picture
     * @param {Placed} placed
     * @param {number} pixels
     * @param {Box} zoomed
     */
    drawBox({ values, figure, isMatch, decorate }, { box, depth, left, width }, pixels, zoomed) {
        const line = this.app.profile.lines[box.line];
        const classes = [
            "box",
            box.kind,
            box.id < zoomed.id && "above",
            line?.index === this.app.state.line && "chosen",
            isMatch && (isMatch[box.id] ? "match" : "miss"),
        ];
        const name =
            line && hasLine(line.location)
                ? [placeLabel(box.name), html("code", "", line.text)]
                : [html("span", "name", box.name)];
        const element = html(
            "button",
            {
                class: classes.filter(Boolean).join(" "),
                tabindex: box === zoomed ? 0 : -1,
                "data-key": `${this.zoomKey}-${box.id}`,
                "data-value": values[box.id],
                "aria-label": box.name,
            },
            ...(width * pixels >= MIN_LABEL_PIXELS ? name : []),
            width * pixels >= MIN_VALUE_PIXELS && html("span", "value", ...figure(box)),
        );
        Object.assign(element.style, {
            top: `${depth * ROW_HEIGHT}px`,
            left: `${left * 100}%`,
            width: `${width * 100}%`,
        });
        decorate?.(box, element);
        return element;
    }

    /** @param {Picture} picture */
    draw(picture) {
        const { boxes, values, isMatch } = picture;
        const zoom = this.app.state[this.zoomKey];
        const zoomed = boxes[values[zoom] > 0 ? zoom : 0];
        const pixels = this.graph.clientWidth;
        const placed = values[0] > 0 ? layOut(zoomed, values, pixels) : [];
        this.picture = picture;
        this.placed = new Map(placed.map((one) => [this.drawBox(picture, one, pixels, zoomed), one]));
        fill(this.graph, ...this.placed.keys(), !placed.length && html("p", "empty", picture.absence));
        this.graph.style.height = `${((placed.at(-1)?.depth ?? 2) + 1) * ROW_HEIGHT}px`;
        const shown = `${picture.identity} ${zoomed.id}`;
        if (shown !== this.scrolledFor)
            this.scroller.scrollTop =
                picture.startsAtTop && !isMatch ? 0 : firstRowOfInterest(placed, isMatch) * ROW_HEIGHT;
        this.scrolledFor = shown;
        this.describe(undefined);
    }
}
