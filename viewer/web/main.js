// Starts the page: reads its data, keeps the state and the address in step, and redraws.
import { readProfile } from "./model/data.js";
import { select, wholeScope } from "./model/selection.js";
import { firstState, offeredViews, stateFromHash, stateToHash } from "./model/state.js";
import { html, remembered } from "./views/dom.js";
import { createFindings } from "./views/findings.js";
import { createFooter } from "./views/footer.js";
import { createHeader } from "./views/header.js";
import { createNotices } from "./views/notices.js";
import { Timeline } from "./views/timeline.js";
import { createWorkspace } from "./views/workspace.js";

/**
 * @import { State } from "./model/state.js"
 * @import { App } from "./views/dom.js"
 */

const profile = readProfile(JSON.parse(document.getElementById("profile")?.textContent ?? ""));
const first = firstState(profile);

/** @type {(from: number, to: number, process: number, thread: number, tag: number) => App["selection"]} */
const selectionOf = remembered((from, to, process, thread, tag) =>
    select(profile, { from, to, process, thread, tag }),
);

let lastGesture = "";

/** @type {App} */
const app = {
    profile,
    state: first,
    get selection() {
        const { from, to, process, thread, tag } = this.state;
        return selectionOf(from, to, process, thread, tag);
    },
    wholeRunOf: remembered((process) => select(profile, { ...wholeScope(profile), process })),
    address: (change) => stateToHash(first, { ...app.state, ...change }),
    update(change, gesture = "") {
        const address = app.address(change);
        if (address === app.address({})) return;
        const goesOn = gesture !== "" && gesture === lastGesture;
        lastGesture = gesture;
        app.state = { ...app.state, ...change };
        draw();
        history[goesOn ? "replaceState" : "pushState"](null, "", address);
    },
};

const header = createHeader(app);
const notices = createNotices(app);
const findings = createFindings(app);
const timeline = new Timeline(app);
const workspace = createWorkspace(app);
const overview = html("div", "overview", findings.element, timeline.element);

/**
 * Gives the focus to what was drawn in an element's place. If nothing was, the arrow keys must still work.
 * @param {HTMLElement} focused
 */
function restoreFocus(focused) {
    const twin = focused.dataset.key
        ? document.querySelector(`[data-key="${focused.dataset.key}"]`)
        : focused;
    if (twin instanceof HTMLElement && twin.offsetParent) twin.focus({ preventScroll: true });
    else workspace.focus();
}

function draw() {
    const focused = document.activeElement;
    overview.hidden = app.state.expand;
    for (const view of [header, notices, ...(overview.hidden ? [] : [findings, timeline]), workspace])
        view.draw();
    if (focused instanceof HTMLElement && focused !== document.body && !focused.closest("dialog"))
        restoreFocus(focused);
}

function followAddress() {
    lastGesture = "";
    app.state = stateFromHash(profile, location.hash);
    draw();
}

/** @param {State["view"]} view */
function openTab(view) {
    if (!offeredViews(profile).views.includes(view)) return;
    app.update({ view });
    workspace.focus();
}

/**
 * What Escape undoes next.
 * @param {State} state
 * @returns {Partial<State>}
 */
function stepBack({ view, search, zoom, step, line }) {
    if (search) return { search: "" };
    if (step && view === "holders") return { step: 0 };
    if (zoom) return { zoom: 0 };
    return line >= 0 ? { line: -1 } : { from: first.from, to: first.to };
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = {
    1: () => openTab("flame"),
    2: () => openTab("lines"),
    3: () => openTab("pages"),
    4: () => openTab("holders"),
    5: () => openTab("processes"),
    6: () => openTab("tags"),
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
        workspace.focus();
    }
    const shortcut = SHORTCUTS[event.key];
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
}

document.body.append(
    header.element,
    notices.element,
    html("main", "", overview, workspace.element),
    createFooter(profile),
);
followAddress();
addEventListener("popstate", followAddress);
addEventListener("keydown", handleShortcut);
addEventListener("resize", draw);
