// The table of processes, from which one is picked.
import { chosenProcess, processName, rankedProcesses, shortCommand } from "../model/processes.js";
import { processState } from "../model/state.js";
import { formatBytes, formatCount, formatDuration } from "../model/units.js";
import { fill, html } from "./dom.js";
import { figureCell, heading, pickableRow, placeCell, table } from "./table.js";

/** @import { App, View } from "./dom.js" */

/**
 * @param {App} app
 * @param {number} index
 * @param {number} mostRssBytes
 */
function row(app, index, mostRssBytes) {
    const { profile, state } = app;
    const process = profile.processes[index];
    const { calls, peakBytes, peakRssBytes, isRssLowerBound, isFork, parentPid, end } = process;
    const { verdict, summary } = profile.diagnoses[index];
    const about = profile.sampleIntervalBytes ? "≈ " : "";
    const isChosen = chosenProcess(profile, state) === index;
    const origin = isFork ? `forked from ${parentPid}` : shortCommand(process).replace(/^\S+ ?/, "");
    return pickableRow(
        app,
        `process-${index}`,
        isChosen,
        processState(profile, isChosen ? -1 : index),
        placeCell(processName(process), origin, process.command),
        html("td", { class: "words verdict-word", "data-verdict": verdict, title: summary }, verdict),
        figureCell(
            "rss-peak",
            peakRssBytes,
            mostRssBytes,
            isRssLowerBound && "≥ ",
            formatBytes(peakRssBytes),
        ),
        figureCell("peak", peakBytes, mostRssBytes, about, formatBytes(peakBytes)),
        figureCell("calls", calls, profile.calls, about, formatCount(calls)),
        html("td", "words faint", `${formatDuration(process.endNs - process.startNs)}, ${end}`),
    );
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createProcessTable(app) {
    const { profile } = app;
    const scroller = html("div", "scroller wide");
    const mostRssBytes = Math.max(...profile.processes.map(({ peakRssBytes }) => peakRssBytes));
    const merged = `${formatCount(profile.mergedProcesses)} smaller processes count only in the totals; heapprof view --process PID shows one.`;
    const draw = () => {
        const headings = [
            heading("place", "Process"),
            heading("words", "Verdict"),
            heading("", "Peak RSS", "Pages that processes share count in each"),
            heading("", "Peak heap", "Without the blocks that it inherited through fork"),
            heading("", "Calls"),
            heading("words", "Ran for"),
        ];
        const rows = rankedProcesses(profile).map((index) => row(app, index, mostRssBytes));
        fill(
            scroller,
            table("processes", "Processes", headings, rows),
            profile.mergedProcesses > 0 && html("p", "remark", merged),
            profile.unrecorded && html("p", "remark", `Started but not recorded: ${profile.unrecorded}`),
        );
    };
    const status = html(
        "p",
        "status",
        "Pick a process for its own verdict, RSS and pages. These figures follow no range.",
    );
    return { element: html("div", "pane", scroller, status), draw };
}
