// Figures as people read them, in the same forms as the text report.

/** @param {number} count */
export function formatCount(count) {
    return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} value
 * @param {string} unit
 */
function scaled(value, unit) {
    return `${value.toFixed(value < 9.95 ? 1 : 0)} ${unit}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
    if (bytes < 1024) return `${Math.round(bytes)} B`;
    const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let value = bytes / 1024;
    let unit = 0;
    for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1024;
    return scaled(value, units[unit]);
}

/** @param {number} ns */
export function formatDuration(ns) {
    const seconds = ns / 1e9;
    if (seconds < 1e-4) return "< 0.1 ms";
    if (seconds < 0.9995) return scaled(seconds * 1e3, "ms");
    if (seconds < 600) return scaled(seconds, "s");
    return seconds < 3 * 3600 ? scaled(seconds / 60, "min") : scaled(seconds / 3600, "h");
}

/**
 * A moment, to the nanosecond, as --from and --to take it.
 * @param {number} ns
 */
export function formatMoment(ns) {
    return `${(ns / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
}

/**
 * Only all is 100%, and only none 0%.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    if (part <= 0) return "0%";
    if (part >= whole) return "100%";
    const percent = Math.min(Math.round((part * 100) / whole), 99);
    return percent ? `${percent}%` : "<1%";
}

export const BYTE_UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };
export const RATE_UNITS = { "/s": 1, "k/s": 1e3, "M/s": 1e6 };
const TIME_UNITS = { ms: 1e6, s: 1e9, min: 60e9, h: 3600e9 };

/**
 * Minutes and hours serve only a span that has several.
 * @param {number} spanNs
 */
export function timeUnits(spanNs) {
    return Object.fromEntries(Object.entries(TIME_UNITS).filter(([, ns]) => ns <= 1e9 || ns * 4 < spanNs));
}

/**
 * Round values within [low, high], at most about `count` of them. `units` are the sizes to count in, rising.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @param {Record<string, number>} units
 */
export function ticks(low, high, count, units) {
    const [name, size] = Object.entries(units).reduce((found, unit) => (unit[1] <= high ? unit : found));
    const rough = Math.max(high - low, 1) / size / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const found = [];
    for (let i = Math.ceil(low / size / step); i * step * size <= high; i++)
        found.push({
            value: i * step * size,
            label: i ? `${Number((i * step).toPrecision(10))} ${name}` : "0",
        });
    return found;
}
