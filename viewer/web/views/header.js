// The bar at the top, with the totals of the run or of the chosen process.
import { chosenProcess, processCount, shortCommand } from "../model/processes.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { dialog } from "./dialog.js";
import { action, fill, html, remembered } from "./dom.js";
import { errorMark, fact } from "./figures.js";

/**
 * @import { Process } from "../model/types.js"
 * @import { App, View } from "./dom.js"
 */

const NEXT_THEME = /** @type {const} */ ({ auto: "dark", dark: "light", light: "auto" });

const KEYS = [
    ["1, 2, 3", "Flame graph, lines, heap pages"],
    ["4, 5, 6", "Holders, processes, tags, where the run has them"],
    ["/", "Search"],
    ["e", "Give the lower half the whole window"],
    ["Tab", "Next control"],
    ["← →", "In the timeline: read a moment"],
    ["Shift ← →", "In the timeline: select a range"],
    ["Arrows, Enter", "In the flame graph and the table: move, and zoom or open"],
    ["Esc", "Undo the search, then the zoom, the line and the range"],
    ["?", "This list"],
];

/**
 * With several processes, each figure says whose it is.
 * @param {App} app
 * @param {number} index of the process, or -1 for the run
 */
function runFacts(app, index) {
    const { profile } = app;
    const isFamily = processCount(profile) > 1 && index < 0;
    const processes = index < 0 ? profile.processes : [profile.processes[index]];
    const most = (/** @type {"peakBytes" | "peakRssBytes"} */ key) =>
        processes.reduce((best, one) => (one[key] > best[key] ? one : best));
    const [peaking, largest] = [most("peakBytes"), most("peakRssBytes")];
    const whose = (/** @type {Process} */ { pid }) => (isFamily ? ` of ${pid}` : "");
    const { startNs, endNs, calls } = index < 0 ? profile : largest;
    // A filter leaves out the blocks that the errors of the totals would be worked out from.
    const hasErrors = profile.varianceOf && !profile.filter && !profile.focus;
    const variances = hasErrors ? app.wholeRunOf(index).variances?.totals : null;
    const about = profile.sampleIntervalBytes && !variances ? "≈ " : "";
    const together = "The highest sum of PSS, in which shared pages count once";
    return [
        isFamily && fact(formatCount(processCount(profile)), " processes"),
        !isFamily && processCount(profile) > 1 && fact(`Process ${largest.pid}:`),
        fact(
            formatDuration(endNs - startNs),
            largest.end !== "exit 0" && ` (${isFamily ? `${largest.pid}: ` : ""}${largest.end})`,
        ),
        fact(
            about + formatCount(calls),
            errorMark(calls, variances?.calls),
            " allocations",
            isFamily && " in all",
        ),
        fact(
            about + formatBytes(peaking.peakBytes),
            errorMark(peaking.peakBytes, variances?.peak),
            ` peak heap${whose(peaking)}`,
        ),
        fact(
            (largest.isRssLowerBound ? "≥ " : "") + formatBytes(largest.peakRssBytes),
            ` peak RSS${whose(largest)}`,
        ),
        isFamily &&
            profile.runPeakBytes > 0 &&
            html("span", { title: together }, fact(`≥ ${formatBytes(profile.runPeakBytes)}`, " together")),
        html("span", "fact", (isFamily ? profile.processes[profile.lead] : largest).allocator),
    ];
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createHeader(app) {
    const { profile } = app;
    const keys = KEYS.flatMap(([key, effect]) => [html("dt", "", key), html("dd", "", effect)]);
    const help = dialog("Keys", html("dl", "keys", ...keys));
    const title = html("h1");
    const facts = html("div", "facts");
    const theme = html("span");
    const element = html(
        "header",
        "",
        html("span", "brand", "heapprof"),
        title,
        !profile.isComplete && html("span", "flag", "Incomplete: see the notes"),
        facts,
        html(
            "span",
            "settings",
            theme,
            html("button", { id: "help", click: () => help.showModal() }, "Keys"),
        ),
        help,
    );
    const { verdict } = profile.wholeRun ?? profile.diagnosis;
    document.title = `${verdict}: ${shortCommand(profile.processes[profile.lead])} – heapprof`;
    const drawFacts = remembered((/** @type {number} */ index) => {
        const process = profile.processes[index < 0 ? profile.lead : index];
        title.title = process.command;
        fill(title, shortCommand(process));
        fill(facts, ...runFacts(app, index));
    });
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const draw = () => {
        const current = app.state.theme;
        const automatic = prefersDark.matches ? "dark" : "light";
        document.documentElement.dataset.theme = current === "auto" ? automatic : current;
        fill(theme, action(app, "theme", { theme: NEXT_THEME[current] }, {}, `Theme: ${current}`));
        drawFacts(chosenProcess(profile, app.state));
    };
    prefersDark.addEventListener("change", draw);
    return { element, draw };
}
