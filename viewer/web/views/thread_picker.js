// The list from which one process or thread is picked.
import { processCount, rankedProcesses, shortCommand } from "../model/processes.js";
import { processState } from "../model/state.js";
import { formatBytes } from "../model/units.js";
import { html } from "./dom.js";

/** @import { App, View } from "./dom.js" */

const COMMAND_LENGTH = 60;

/**
 * @param {App} app
 * @returns {View}
 */
export function createThreadPicker(app) {
    const { profile } = app;
    /** @type {(process: number, thread: number, label: string) => HTMLOptionElement} */
    const option = (process, thread, label) => html("option", { value: `${process} ${thread}` }, label);
    const isFamily = processCount(profile) > 1;
    const options = rankedProcesses(profile).flatMap((process) => {
        const own = profile.threads
            .map((thread, index) => ({ ...thread, index }))
            .filter((thread) => thread.process === process)
            .sort((a, b) => (a.tid ?? Infinity) - (b.tid ?? Infinity))
            .map((thread) => {
                const label =
                    thread.tid === undefined ? "other threads" : `${thread.name || "thread"} (${thread.tid})`;
                return option(-1, thread.index, isFamily ? `\u2003${label}` : label);
            });
        if (!isFamily) return own;
        const one = profile.processes[process];
        const command = shortCommand(one).replace(new RegExp(`(?<=^.{${COMMAND_LENGTH}}).+`, "su"), "…");
        const label = `${one.pid}: ${profile.diagnoses[process].verdict}, ${formatBytes(one.peakRssBytes)}, ${command}`;
        return [option(process, -1, label), ...(own.length > 1 ? own : [])];
    });
    const element = html(
        "select",
        { "aria-label": "Process or thread", "data-key": "thread" },
        option(-1, -1, isFamily ? "All processes" : "All threads"),
        ...options,
    );
    element.hidden = options.length < 2;
    element.addEventListener("change", () => {
        const [process, thread] = element.value.split(" ").map(Number);
        app.update(isFamily && thread < 0 ? processState(profile, process) : { process, thread });
    });
    return { element, draw: () => (element.value = `${app.state.process} ${app.state.thread}`) };
}
