// Starts the page: reads its data, keeps the state and the address in step, and redraws.
import { readProfile } from "./model/data.js";
import { select } from "./model/selection.js";
import { firstState, stateFromHash, stateToHash } from "./model/state.js";
import { html, remembered } from "./views/dom.js";
import { createFindings } from "./views/findings.js";
import { createFooter, createHeader } from "./views/summary.js";
import { Timeline } from "./views/timeline.js";
import { createWorkspace } from "./views/workspace.js";

/**
 * @import { State } from "./model/state.js"
 * @import { App } from "./views/dom.js"
 */

const profile = readProfile(JSON.parse(document.getElementById("profile")?.textContent ?? ""));
const first = firstState(profile);

/** @type {(from: number, to: number, process: number, thread: number) => App["selection"]} */
const selectionOf = remembered((from, to, process, thread) => select(profile, { from, to, process, thread }));

/** @type {App} */
const app = {
    profile,
    state: first,
    get selection() {
        return selectionOf(this.state.from, this.state.to, this.state.process, this.state.thread);
    },
    address: (change) => stateToHash(first, { ...app.state, ...change }),
    update(change) {
        const address = app.address(change);
        if (address === app.address({})) return;
        // Back should undo a whole search, not one letter of it.
        const isTyping = Boolean(app.state.search && change.search);
        app.state = { ...app.state, ...change };
        draw();
        history[isTyping ? "replaceState" : "pushState"](null, "", address);
    },
};

const header = createHeader(app);
const timeline = new Timeline(app);
const workspace = createWorkspace(app);
const overview = html("div", "overview", createFindings(app), timeline.element);

function draw() {
    const focused = document.activeElement;
    const key = focused instanceof HTMLElement && focused.dataset.key;
    overview.hidden = app.state.expand;
    for (const view of overview.hidden ? [header, workspace] : [header, timeline, workspace]) view.draw();
    const twin = key && document.querySelector(`[data-key="${key}"]`);
    if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

function followAddress() {
    app.state = stateFromHash(profile, location.hash);
    draw();
}

/**
 * What Escape undoes next.
 * @param {State} state
 * @returns {Partial<State>}
 */
function stepBack({ search, zoom, line }) {
    if (search) return { search: "" };
    if (zoom) return { zoom: 0 };
    return line >= 0 ? { line: -1 } : { from: first.from, to: first.to };
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = {
    1: () => app.update({ view: "flame" }),
    2: () => app.update({ view: "lines" }),
    3: () => app.update({ view: "pages" }),
    e: () => app.update({ expand: !app.state.expand }),
    "/": () => document.getElementById("search")?.focus(),
    "?": () => document.getElementById("help")?.click(),
    Escape: () => app.update(stepBack(app.state)),
};

/** @param {KeyboardEvent} event */
function handleShortcut(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) {
        if (event.key !== "Escape") return;
        event.target.blur();
    }
    const shortcut = SHORTCUTS[event.key];
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
}

document.body.append(header.element, html("main", "", overview, workspace.element), createFooter(profile));
followAddress();
addEventListener("popstate", followAddress);
addEventListener("keydown", handleShortcut);
addEventListener("resize", draw);
