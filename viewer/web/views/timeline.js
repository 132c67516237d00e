// The timeline: its controls, and the choice of a range by pointer or keys.
import { curvesFor } from "../model/curves.js";
import { bucketAt, bucketTime } from "../model/selection.js";
import { offeredViews } from "../model/state.js";
import { formatMoment } from "../model/units.js";
import { Plot, drawChart } from "./chart.js";
import { action, choice, fill, html, remembered, svg } from "./dom.js";
import { legendRows } from "./legend.js";
import { createThreadPicker } from "./thread_picker.js";

/**
 * @import { Curves } from "../model/curves.js"
 * @import { State } from "../model/state.js"
 * @import { App, View } from "./dom.js"
 */

const DRAG_PIXELS = 4;

/** @type {Record<State["chart"], {label: string, meaning: string}>} */
const CHARTS = {
    rss: { label: "RSS by part", meaning: "What one process's resident memory is made of" },
    processes: { label: "by process", meaning: "The RSS of all processes, stacked" },
    live: { label: "Heap by line", meaning: "The live blocks of the largest lines" },
    tags: { label: "by tag", meaning: "The live blocks of each tag" },
    calls: { label: "Calls by line", meaning: "Calls a second" },
};

/** @implements {View} */
export class Timeline {
    charts = html("span", "charts");
    chips = html("span", "chips");
    legend = html("div", "legend");
    picture = svg("svg", { "aria-hidden": true });
    overlay = svg("g", {});
    /** The bucket that the legend reads; -1 when neither the pointer nor the keys are on one. */
    cursor = -1;
    /** @type {{bucket: number, x: number, hasMoved: boolean} | null} */
    drag = null;
    /** Where a range that is being chosen with the keys started. */
    anchor = -1;
    curvesFor = remembered(
        (
            /** @type {State["chart"]} */ chart,
            /** @type {number} */ process,
            /** @type {number} */ thread,
            /** @type {number} */ tag,
        ) => curvesFor(this.app.profile, chart, { process, thread, tag }),
    );
    drawPicture = remembered(
        (/** @type {Curves} */ curves, /** @type {number} */ width, /** @type {number} */ height) => {
            this.plot = new Plot(this.app.profile, width, height);
            fill(
                this.picture,
                drawChart(this.plot, curves.stack, curves.rss, curves.rates.values),
                this.overlay,
            );
        },
    );

    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.plot = new Plot(app.profile, 0, 0);
        this.picker = createThreadPicker(app);
        const label = "Timeline. Arrow keys read a moment, and with Shift they select a range.";
        this.chart = html(
            "div",
            { class: "chart", tabindex: 0, role: "application", "aria-label": label },
            this.picture,
        );
        this.chart.addEventListener("pointerdown", (event) => this.press(event));
        this.chart.addEventListener("pointermove", (event) => this.move(event));
        this.chart.addEventListener("pointerup", () => this.release());
        this.chart.addEventListener("pointercancel", () => (this.drag = null));
        this.chart.addEventListener("pointerleave", () => this.point(-1));
        this.chart.addEventListener("blur", () => (this.anchor = -1));
        this.chart.addEventListener("keydown", (event) => this.key(event));
        const body = html("div", "timeline-body", this.chart, this.legend);
        this.element = html(
            "section",
            { class: "card timeline", "aria-label": "Timeline" },
            html("div", "toolbar", this.charts, this.picker.element, this.chips),
            body,
        );
    }

    get curves() {
        const { chart, process, thread, tag } = this.app.state;
        return this.curvesFor(chart, process, thread, tag);
    }

    /** @param {PointerEvent} event */
    bucketUnder(event) {
        return bucketAt(
            this.app.profile,
            this.plot.time(event.clientX - this.chart.getBoundingClientRect().left),
        );
    }

    /** @param {PointerEvent} event */
    press(event) {
        if (event.button !== 0) return;
        this.chart.setPointerCapture(event.pointerId);
        this.drag = { bucket: this.bucketUnder(event), x: event.clientX, hasMoved: false };
    }

    /** @param {PointerEvent} event */
    move(event) {
        if (this.drag) this.drag.hasMoved ||= Math.abs(event.clientX - this.drag.x) >= DRAG_PIXELS;
        this.point(this.bucketUnder(event));
    }

    release() {
        if (!this.drag) return;
        const range = this.drag.hasMoved ? this.rangeFrom(this.drag.bucket) : this.wholeRange();
        this.drag = null;
        this.app.update(range);
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        const last = this.app.profile.bucketCount - 1;
        const start = this.cursor < 0 ? this.app.state.from : this.cursor;
        /** @type {Record<string, number | undefined>} */
        const targets = {
            ArrowLeft: start - 1,
            ArrowRight: start + 1,
            PageUp: start - 16,
            PageDown: start + 16,
            Home: 0,
            End: last,
        };
        const target = targets[event.key];
        if (target === undefined || event.altKey) return;
        event.preventDefault();
        if (!event.shiftKey) this.anchor = -1;
        else if (this.anchor < 0) this.anchor = start;
        this.point(Math.min(Math.max(target, 0), last));
        if (event.shiftKey) this.app.update(this.rangeFrom(this.anchor), `range from ${this.anchor}`);
    }

    wholeRange() {
        return { from: 0, to: this.app.profile.bucketCount };
    }

    /** @param {number} bucket */
    rangeFrom(bucket) {
        return { from: Math.min(bucket, this.cursor), to: Math.max(bucket, this.cursor) + 1 };
    }

    /** @param {number} bucket */
    point(bucket) {
        if (this.drag && bucket < 0) return;
        this.cursor = bucket;
        this.drawOverlay();
        this.drawLegend();
    }

    drawOverlay() {
        const { plot, cursor } = this;
        const { from, to } = this.drag?.hasMoved ? this.rangeFrom(this.drag.bucket) : this.app.state;
        /** @type {(name: string, left: number, right: number) => SVGElement} */
        const column = (name, left, right) =>
            svg("rect", { class: name, x: left, y: 0, width: right - left, height: Math.max(plot.floor, 0) });
        const isPart = to - from < this.app.profile.bucketCount;
        const middle = (plot.edge(cursor) + plot.edge(cursor + 1)) / 2;
        fill(
            this.overlay,
            isPart && column("outside", plot.left, plot.edge(from)),
            isPart && column("outside", plot.edge(to), plot.right + 1),
            isPart && column("inside", plot.edge(from), plot.edge(to)),
            cursor >= 0 && column("cursor", middle - 0.5, middle + 0.5),
        );
    }

    drawLegend() {
        fill(this.legend, ...legendRows(this.app, this.curves, this.cursor));
    }

    drawRange() {
        const { profile, state } = this.app;
        if (state.to - state.from === profile.bucketCount)
            return html("span", "faint hint", "Drag to select a range");
        const [from, to] = [state.from, state.to].map((bucket) => formatMoment(bucketTime(profile, bucket)));
        const title = "Show the whole run again";
        return action(
            this.app,
            "range",
            this.wholeRange(),
            { class: "range chip", title },
            `${from} to ${to} ×`,
        );
    }

    draw() {
        const { app } = this;
        const { charts } = offeredViews(app.profile);
        const offered = /** @type {State["chart"][]} */ (Object.keys(CHARTS)).filter((chart) =>
            charts.includes(chart),
        );
        const { tag } = app.state;
        const untag = { class: "chip", title: "Show all tags again" };
        this.picker.draw();
        fill(this.charts, choice(app, "chart", offered, CHARTS));
        fill(
            this.chips,
            tag >= 0 && action(app, "untag", { tag: -1 }, untag, `${app.profile.tags[tag]} ×`),
            this.drawRange(),
        );
        this.drawLegend();
        this.drawPicture(this.curves, this.chart.clientWidth, this.chart.clientHeight);
        this.drawOverlay();
    }
}
