// The list from which one process or thread is picked.
import { html } from "./dom.js";

/** @import { App, View } from "./dom.js" */

/**
 * @param {App} app
 * @returns {View}
 */
export function createOwnerPicker(app) {
    const { processes, owners } = app.profile;
    /** @type {(process: number, thread: number, label: string) => HTMLOptionElement} */
    const option = (process, thread, label) => html("option", { value: `${process} ${thread}` }, label);
    const isFamily = processes.length > 1;
    const options = processes.flatMap(({ pid, name }, process) => {
        if (!pid) return [];
        const threads = owners
            .map((owner, thread) => ({ ...owner, thread }))
            .filter((owner) => owner.process === process)
            .sort((a, b) => (a.tid ?? Infinity) - (b.tid ?? Infinity))
            .map((owner) => {
                const label =
                    owner.tid === undefined ? "other threads" : `${owner.name || "thread"} (${owner.tid})`;
                return option(-1, owner.thread, isFamily ? `\u2003${label}` : label);
            });
        if (!isFamily) return threads;
        return [option(process, -1, `Process ${name} (${pid})`), ...(threads.length > 1 ? threads : [])];
    });
    const element = html(
        "select",
        { "aria-label": "Process or thread", "data-key": "owner" },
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
