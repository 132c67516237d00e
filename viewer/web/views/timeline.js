// The timeline: its controls and legend, and the choice of a range by pointer or keys.
import {
    bucketMiddles,
    callRates,
    liveStack,
    rateStack,
    rssHighs,
    rssStack,
    shownProcess,
} from "../model/history.js";
import { bucketAt, bucketTime } from "../model/selection.js";
import { formatBytes, formatCount, formatDuration, formatMoment } from "../model/units.js";
import { Plot, drawChart } from "./chart.js";
import { action, choice, fill, html, remembered, svg } from "./dom.js";
import { createThreadPicker } from "./thread_picker.js";

/**
 * @import { Profile } from "../model/data.js"
 * @import { State } from "../model/state.js"
 * @import { App, View } from "./dom.js"
 */

const DRAG_PIXELS = 4;
const STACKS = { rss: rssStack, live: liveStack, calls: rateStack };

/**
 * @param {Profile} profile
 * @param {State["chart"]} chart
 * @param {number} process
 * @param {number} thread
 */
function curvesFor(profile, chart, process, thread) {
    const who = { process, thread };
    // A process's RSS says nothing about the heap of one thread, or of several processes.
    const isOneProcess = thread < 0 && (process >= 0 || profile.processes.length === 1);
    const hasRss = chart === "rss" || (chart === "live" && isOneProcess);
    return {
        stack: STACKS[chart](profile, who),
        rss: hasRss
            ? { times: bucketMiddles(profile), values: rssHighs(profile, shownProcess(profile, who)) }
            : null,
        rates: callRates(profile, who),
    };
}

/**
 * @param {number[]} times
 * @param {number} timeNs
 */
function nearest(times, timeNs) {
    return times.reduce(
        (best, time, i) => (Math.abs(time - timeNs) < Math.abs(times[best] - timeNs) ? i : best),
        0,
    );
}

/** @implements {View} */
export class Timeline {
    controls = html("div", "toolbar");
    legend = html("div", "legend");
    picture = svg("svg", { "aria-hidden": true });
    overlay = svg("g", {});
    /** The bucket that the legend reads; -1 when neither the pointer nor the keys are on one. */
    cursor = -1;
    /** @type {{bucket: number, x: number, hasMoved: boolean} | null} */
    drag = null;
    /** Where a range that is being chosen with the keys started. */
    anchor = -1;
    curvesFor = remembered(curvesFor);
    drawPicture = remembered(
        (
            /** @type {ReturnType<typeof curvesFor>} */ curves,
            /** @type {number} */ width,
            /** @type {number} */ height,
        ) => {
            this.plot = new Plot(this.app.profile, width, height);
            fill(this.picture, drawChart(this.plot, curves.stack, curves.rss, curves.rates), this.overlay);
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
        this.chart.addEventListener("keydown", (event) => this.key(event));
        const body = html("div", "timeline-body", this.chart, this.legend);
        this.element = html(
            "section",
            { class: "card timeline", "aria-label": "Timeline" },
            this.controls,
            body,
        );
    }

    get curves() {
        const { chart, process, thread } = this.app.state;
        return this.curvesFor(this.app.profile, chart, process, thread);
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
        if (event.shiftKey) this.app.update(this.rangeFrom(this.anchor));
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

    /** At rest, the legend reads the moment of the diagnosis, or else the highest point of the range. */
    legendTime() {
        const { profile, state, selection } = this.app;
        const middle = (/** @type {number} */ bucket) =>
            (bucketTime(profile, bucket) + bucketTime(profile, bucket + 1)) / 2;
        if (this.cursor >= 0) return middle(this.cursor);
        const { momentNs, verdict } = profile.diagnosis;
        const isInRange =
            momentNs >= bucketTime(profile, state.from) && momentNs <= bucketTime(profile, state.to);
        const { rates, rss, stack } = this.curves;
        const highest = (/** @type {number[]} */ values) =>
            middle(values.indexOf(Math.max(...values.slice(state.from, state.to)), state.from));
        if (stack.isRate) return highest(rates);
        if (state.chart === "rss" && rss && !stack.isEstimate) return highest(rss.values);
        if (verdict !== "spike" && isInRange && shownProcess(profile, state).isLead) return momentNs;
        return middle(Math.max(selection.peakBucket, state.from));
    }

    drawLegend() {
        const { app } = this;
        const { stack, rss, rates } = this.curves;
        const timeNs = this.legendTime();
        const bucket = bucketAt(app.profile, timeNs);
        const at = nearest(stack.times, timeNs);
        const rows = stack.bands.map(({ label, meaning, colour, line, values }) => {
            const parts = [
                html("i", `swatch ${colour}`),
                html("span", "", label),
                html("b", "", (stack.isRate ? formatCount : formatBytes)(values[at])),
            ];
            if (line < 0) return html("div", { title: meaning }, ...parts);
            return action(
                app,
                `legend-${line}`,
                { line },
                { title: meaning, "aria-pressed": app.state.line === line },
                ...parts,
            );
        });
        const isOneOfMany = app.state.chart === "rss" && app.profile.processes.length > 1;
        const whose = isOneOfMany ? ` in ${shownProcess(app.profile, app.state).name}` : "";
        const isEstimate = stack.isEstimate?.[at];
        const title = isEstimate ? "The heap's pages were not counted at this reading" : undefined;
        /** @type {(mark: string, label: string, value: string) => HTMLElement} */
        const row = (mark, label, value) =>
            html("div", "", html("i", `swatch ${mark}`), html("span", "", label), html("b", "", value));
        const total = stack.isEstimate
            ? stack.bands.reduce((sum, { values }) => sum + values[at], 0)
            : rss?.values[bucket];
        fill(
            this.legend,
            html(
                "p",
                { class: "faint", title },
                `At ${formatDuration(stack.times[at])}${whose}${isEstimate ? ", estimated" : ""}`,
            ),
            total !== undefined &&
                stack.bands[0]?.label !== "RSS" &&
                row("dashes", "RSS", formatBytes(total)),
            ...rows.reverse(),
            row("rate", "calls/s", formatCount(rates[bucket])),
        );
    }

    drawRange() {
        const { profile, state } = this.app;
        if (state.to - state.from === profile.bucketCount)
            return html("span", "faint hint", "Drag to select a range");
        const [from, to] = [state.from, state.to].map((bucket) => formatMoment(bucketTime(profile, bucket)));
        const title = "Show the whole run again";
        return action(this.app, "range", this.wholeRange(), { class: "range", title }, `${from} to ${to} ×`);
    }

    draw() {
        this.picker.draw();
        fill(
            this.controls,
            choice(this.app, "chart", [
                ["rss", "RSS by part"],
                ["live", "Live heap by line"],
                ["calls", "Calls by line"],
            ]),
            this.picker.element,

            html("span", "spacer"),
            this.drawRange(),
        );
        this.drawLegend();
        this.drawPicture(this.curves, this.chart.clientWidth, this.chart.clientHeight);
        this.drawOverlay();
    }
}
