// The list from which one process or thread is picked.
import { html } from "./dom.js";

/** @import { App, View } from "./dom.js" */

/**
 * @param {App} app
 * @returns {View}
 */
export function createThreadPicker(app) {
    const { processes, threads } = app.profile;
    /** @type {(process: number, thread: number, label: string) => HTMLOptionElement} */
    const option = (process, thread, label) => html("option", { value: `${process} ${thread}` }, label);
    const isFamily = processes.length > 1;
    const options = processes.flatMap(({ pid, name }, process) => {
        if (!pid) return [];
        const own = threads
            .map((thread, index) => ({ ...thread, index }))
            .filter((thread) => thread.process === process)
            .sort((a, b) => (a.tid ?? Infinity) - (b.tid ?? Infinity))
            .map((thread) => {
                const label =
                    thread.tid === undefined ? "other threads" : `${thread.name || "thread"} (${thread.tid})`;
                return option(-1, thread.index, isFamily ? `\u2003${label}` : label);
            });
        if (!isFamily) return own;
        return [option(process, -1, `Process ${name} (${pid})`), ...(own.length > 1 ? own : [])];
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
        app.update({ process, thread });
    });
    return { element, draw: () => (element.value = `${app.state.process} ${app.state.thread}`) };
}
