// Draws the timeline's picture: stacked bands, their labels, the rate of calls and the axes.
import { bucketTime } from "../model/selection.js";
import { BYTE_UNITS, RATE_UNITS, formatCount, ticks, timeUnits } from "../model/units.js";
import { svg } from "./dom.js";

/**
 * @import { Profile } from "../model/data.js"
 * @import { Band, Stack } from "../model/history.js"
 *
 * @typedef {{times: number[], values: number[]}} Curve
 */

const LEFT = 54;
const RIGHT = 8;
const TOP = 6;
const RATE_HEIGHT = 24;
const RATE_GAP = 8;
const AXIS_HEIGHT = 18;
const LABEL_HEIGHT = 17;
const CHARACTER_WIDTH = 7.4;

/** Between readings that lie further apart than this, nothing is drawn but the earlier one's level. */
const MOST_BUCKETS_BRIDGED = 8;
/** Such a time is marked if RSS moved by this share of the picture's height. */
const MARKED_MOVE_SHARE = 0.1;

/** Where times and values lie in a picture of some size. */
export class Plot {
    /** The value at the top. drawChart() sets it. */
    high = 1;
    /**
     * @param {Profile} profile
     * @param {number} width
     * @param {number} height
     */
    constructor(profile, width, height) {
        this.profile = profile;
        this.left = LEFT;
        this.right = Math.max(width - RIGHT, LEFT + 1);
        this.top = TOP;
        this.floor = height - AXIS_HEIGHT;
        this.base = this.floor - RATE_HEIGHT - RATE_GAP;
        this.nsPerPixel = Math.max(profile.endNs - profile.startNs, 1) / (this.right - this.left);
    }

    /** @param {number} timeNs */
    x(timeNs) {
        return Math.min(
            Math.max(this.left + (timeNs - this.profile.startNs) / this.nsPerPixel, this.left),
            this.right,
        );
    }

    /** @param {number} value */
    y(value) {
        return this.base - (value / this.high) * (this.base - this.top);
    }

    /** @param {number} x */
    time(x) {
        return this.profile.startNs + (x - this.left) * this.nsPerPixel;
    }

    /** @param {number} bucket */
    edge(bucket) {
        return this.x(bucketTime(this.profile, bucket));
    }
}

/**
 * @param {Plot} plot
 * @param {number[]} times
 * @param {number[]} values
 */
function points(plot, times, values) {
    return times.map((time, i) => `${plot.x(time).toFixed(1)},${plot.y(values[i]).toFixed(1)}`);
}

/** @type {(className: string, x: number, y: number, words: string) => SVGElement} */
const text = (className, x, y, words) => svg("text", { class: className, x, y }, words);

/** @type {(className: string, steps: string, title?: string) => SVGElement} */
const path = (className, steps, title) =>
    svg("path", { class: className, d: steps }, title && svg("title", {}, title));

/**
 * The point at which a label of this width has the most room within a band, if it fits anywhere.
 * @param {number[]} xs
 * @param {number[]} upper
 * @param {number[]} lower
 * @param {number} width
 */
function labelSpot(xs, upper, lower, width) {
    const middle = (xs[0] + xs[xs.length - 1]) / 2;
    let best = { x: 0, y: 0, score: 0 };
    xs.forEach((x) => {
        if (x - width / 2 < xs[0] || x + width / 2 > xs[xs.length - 1]) return;
        const isUnder = (/** @type {number} */ _, /** @type {number} */ i) =>
            (xs[i + 1] ?? Infinity) > x - width / 2 && (xs[i - 1] ?? -Infinity) < x + width / 2;
        const top = Math.max(...upper.filter(isUnder));
        const bottom = Math.min(...lower.filter(isUnder));
        const score = bottom - top - Math.abs(x - middle) / 200;
        if (bottom - top >= LABEL_HEIGHT && score > best.score) best = { x, y: (top + bottom) / 2, score };
    });
    return best.score ? best : null;
}

/**
 * @param {Plot} plot
 * @param {Stack} stack
 */
function drawBands(plot, { times, bands }) {
    const xs = times.map((time) => plot.x(time));
    let sums = times.map(() => 0);
    const areas = [];
    const labels = [];
    for (const { label, colour, values } of bands) {
        const below = sums;
        sums = sums.map((sum, i) => sum + values[i]);
        const [upper, lower] = [sums, below].map((edge) => edge.map((sum) => plot.y(sum)));
        const outline = [...points(plot, times, sums), ...points(plot, times, below).reverse()];
        areas.push(svg("polygon", { class: `band ${colour}`, points: outline.join(" ") }));
        const spot = labelSpot(xs, upper, lower, (label.length + 2) * CHARACTER_WIDTH);
        if (spot) labels.push(text(`band-label ${colour}`, spot.x, spot.y + 4, label));
    }
    return [...areas, ...labels];
}

/**
 * The indices of the readings that follow a long time without any.
 * @param {Profile} profile
 * @param {Stack} stack
 */
function findGaps({ bucketNs }, { times, isEstimate }) {
    return [...times.keys()].filter(
        (i) => isEstimate && times[i] - times[i - 1] > MOST_BUCKETS_BRIDGED * bucketNs,
    );
}

/**
 * Carries each level across its gap, since a slope would say when and how fast it changed.
 * @param {Stack} stack
 * @param {number[]} gaps
 * @returns {Stack}
 */
function withSteps({ times, bands, states }, gaps) {
    const held = (/** @type {Band} */ band) => ({
        ...band,
        values: band.values.flatMap((value, i) => (gaps.includes(i) ? [band.values[i - 1], value] : [value])),
    });
    return {
        times: times.flatMap((time, i) => (gaps.includes(i) ? [time, time] : [time])),
        bands: bands.map(held),
        states: states?.map(held),
    };
}

/**
 * @param {Plot} plot
 * @param {number} fromNs
 * @param {number} toNs
 */
function drawGap(plot, fromNs, toNs) {
    const [x, width] = [plot.x(fromNs), plot.x(toNs) - plot.x(fromNs)];
    const label = "not read";
    return [
        svg(
            "rect",
            { class: "unread", x, width, y: plot.top, height: plot.base - plot.top },
            svg("title", {}, "RSS was not read in this time"),
        ),
        width > (label.length + 1) * CHARACTER_WIDTH &&
            text("tick middle", x + width / 2, plot.top + 24, label),
    ];
}

/**
 * Each is labelled at a place of its own along the time, so that equal ones stay legible.
 * @param {Plot} plot
 * @param {Stack} stack
 */
function drawStates(plot, { times, states = [] }) {
    return states.flatMap(({ label, values }, rank) => {
        const high = Math.max(...values);
        const near = [...values.keys()].filter((i) => values[i] >= high * 0.8);
        const at = near[Math.floor((near.length * (rank + 1)) / (states.length + 1))];
        const margin = (label.length * CHARACTER_WIDTH) / 2;
        const x = Math.min(Math.max(plot.x(times[at]), plot.left + margin), plot.right - margin);
        return [
            svg("polyline", { class: "state", points: points(plot, times, values).join(" ") }),
            text("state-label", x, Math.min(plot.y(values[at]) + 13, plot.base - 2), label),
        ];
    });
}

/**
 * @param {Plot} plot
 * @param {number[]} rates
 */
function drawRates(plot, rates) {
    const high = Math.max(...rates, 1);
    const steps = rates.map(
        (rate, i) => `V${(plot.floor - (rate / high) * RATE_HEIGHT).toFixed(1)}H${plot.edge(i + 1)}`,
    );
    const outline = `M${plot.left},${plot.floor}${steps.join("")}V${plot.floor}Z`;
    return [
        path("rate", outline, `Up to ${formatCount(high)} calls a second`),
        text("tick end", plot.left - 6, plot.floor - 7, "calls/s"),
    ];
}

/**
 * @param {Plot} plot
 */
function drawTimes(plot) {
    const { startNs, endNs, phases } = plot.profile;
    const times = ticks(startNs, endNs, (plot.right - plot.left) / 70, timeUnits(endNs - startNs));
    const scale = times.flatMap(({ value, label }) => {
        const x = plot.x(value);
        const anchor = x > plot.right - 20 ? "end" : "middle";
        return [path("axis", `M${x},${plot.floor}v4`), text(`tick ${anchor}`, x, plot.floor + 15, label)];
    });
    let free = 0;
    const marks = phases.flatMap(({ name, time_ns: timeNs }) => {
        const x = plot.x(timeNs);
        const line = path("phase", `M${x},${plot.top}V${plot.floor}`, name);
        if (x < free) return [line];
        free = x + (name.length + 1) * CHARACTER_WIDTH;
        return [line, text("tick", x + 4, plot.top + 10, name)];
    });
    return [path("axis", `M${plot.left},${plot.floor}H${plot.right}`), ...scale, ...marks];
}

/**
 * @param {Plot} plot
 * @param {Stack} stack
 * @param {Curve | null} rss drawn as a line over the bands
 * @param {number[]} rates
 */
export function drawChart(plot, stack, rss, rates) {
    const sums = stack.times.map((_, i) => stack.bands.reduce((sum, { values }) => sum + values[i], 0));
    const curves = [...(stack.states ?? []), ...(rss ? [rss] : [])];
    plot.high = Math.max(...sums, ...curves.flatMap(({ values }) => values), 16) * 1.04;
    const gaps = findGaps(plot.profile, stack);
    const stepped = withSteps(stack, gaps);
    const units = stack.isRate ? RATE_UNITS : BYTE_UNITS;
    const grid = ticks(0, plot.high, (plot.base - plot.top) / 28, units).flatMap(({ value, label }) => [
        path("grid", `M${plot.left},${plot.y(value)}H${plot.right}`),
        text("tick end", plot.left - 6, plot.y(value) + 4, label),
    ]);
    // Before the first sample RSS is unknown, not zero.
    const curve = rss && points(plot, rss.times, rss.values).filter((_, i) => rss.values[i] > 0);
    return svg(
        "g",
        {},
        ...grid,
        ...drawBands(plot, stepped),
        ...gaps
            .filter((i) => Math.abs(sums[i] - sums[i - 1]) > plot.high * MARKED_MOVE_SHARE)
            .flatMap((i) => drawGap(plot, stack.times[i - 1], stack.times[i])),
        ...drawStates(plot, stepped),
        !!curve?.length && svg("polyline", { class: "rss", points: curve.join(" ") }),
        ...drawRates(plot, rates),
        ...drawTimes(plot),
    );
}
