// The flame graph of retained bytes, from the roots down.
import { mentions } from "../model/flame.js";
import { boxesOfHolding, cyclesOf, isLost, pathTo, shownHolders } from "../model/holders.js";
import { chosenProcess, processCount, shownDiagnosis, shownProcess } from "../model/processes.js";
import { formatBytes, formatCount, formatDuration, formatShare } from "../model/units.js";
import { action, fill, html, link, placeLabel } from "./dom.js";
import { boldBytes } from "./figures.js";
import { FlameBoxes } from "./flame_boxes.js";

/**
 * @import { HolderFlame, StepBox } from "../model/holders.js"
 * @import { App, View } from "./dom.js"
 */

const LISTED_CYCLES = 3;

/**
 * What is lost may be too narrow to see, so it has a button.
 * @param {App} app
 * @param {HolderFlame} flame
 */
function summary(app, { boxes, values }) {
    const { profile, state } = app;
    const lost = [...boxes[0].children.values()].filter(({ kind }) => kind === "lost");
    const heldBytes = lost.reduce((bytes, { id }) => bytes - values[id], values[0]);
    const { scanNs = 0, hasExitScan } = profile.diagnoses[shownProcess(profile, state)];
    const scanned = profile.diagnoses.filter((diagnosis) => diagnosis.scanNs !== undefined).length;
    const isSum = processCount(profile) > 1 && chosenProcess(profile, state) < 0;
    const ofHowMany = profile.mergedProcesses ? "the" : `${scanned} of ${processCount(profile)}`;
    return [
        html("span", "held", boldBytes(heldBytes), lost.length ? " held" : " held,"),
        ...lost.map(({ id, name }) => {
            const attributes = {
                class: "lost-sum",
                "aria-pressed": state.step === id,
                "data-value": values[id],
            };
            return action(
                app,
                `lost-${id}`,
                { step: state.step === id ? 0 : id },
                attributes,
                html("b", "", formatBytes(values[id])),
                ` ${name}`,
            );
        }),
        !lost.length && html("span", "faint", "nothing found lost,"),
        html(
            "span",
            "faint",
            isSum
                ? `over the last scans of ${ofHowMany} processes`
                : `by the scan at ${formatDuration(scanNs)}${hasExitScan && lost.length ? "; losses are as at exit" : ""}`,
        ),
        state.step > 0 && action(app, "unstep", { step: 0 }, {}, "Reset zoom"),
    ];
}

/**
 * @param {App} app
 * @param {HolderFlame} flame
 */
function search({ profile, state }, { boxes, values }) {
    const text = state.search.trim().toLowerCase();
    const isMatch = boxes.map(
        ({ id, name, field, location, line }) =>
            id > 0 &&
            (`${name} .${field ?? ""}`.toLowerCase().includes(text) ||
                (!!location && mentions(text, location, profile.lines[line]))),
    );
    const isCovered = [...isMatch];
    let sum = 0;
    for (const { id, parent } of boxes) {
        if (parent && isCovered[parent.id]) isCovered[id] = true;
        else if (isMatch[id]) sum += values[id];
    }
    return { isMatch, sentence: `The matches retain ${formatBytes(sum)} (${formatShare(sum, values[0])}).` };
}

/**
 * @param {HolderFlame} flame
 * @param {StepBox} box
 */
function description(flame, box) {
    const bytes = flame.values[box.id];
    const blocks = box.blocks
        ? ` in ${formatCount(box.blocks)} ${box.blocks === 1 ? "block" : "blocks"}`
        : "";
    const path = pathTo(flame, box).map(({ field, name }) => (field ? `.${field} → ${name}` : name));
    return [
        html("b", "", `${formatBytes(bytes)} (${formatShare(bytes, flame.values[0])})`),
        `${blocks} `,
        html("span", "faint", path.join(" → ").replaceAll(" → .", " .")),
    ];
}

/**
 * Adds the field that leads to a step, and the arrow back of one that closes a cycle.
 * @param {HolderFlame} flame
 * @param {StepBox} box
 * @param {HTMLElement} element
 */
function annotate(flame, box, element) {
    if (box.root && isLost(box.root)) element.classList.add("unreachable");
    const name = element.firstElementChild;
    if (box.field) name?.before(html("span", "field", `.${box.field} →`));
    if (!box.closesCycle) return;
    const [, head] = pathTo(flame, box);
    name?.after(
        html("span", "back", head === box ? "↻ these point to one another" : `↻ points back to ${head.name}`),
    );
}

/**
 * The step that closes a cycle is often too narrow to see in the graph.
 * @param {App} app
 * @param {HolderFlame} flame
 * @param {StepBox[]} path
 */
function cycleListing(app, { values }, path) {
    const rows = path.map(({ name, field, line }, i) => {
        const role = html("span", "role", i ? `${field ? `.${field} ` : ""}points to` : "a block of");
        return link(
            app,
            "step",
            { line },
            role,
            placeLabel(name),
            html("code", "", app.profile.lines[line]?.text),
        );
    });
    const back =
        path.length > 1
            ? `which points back to ${path[0].name}`
            : "points to others of its line, which point back";
    return html(
        "div",
        "cycle",
        html("b", "", `A cycle loses ${formatBytes(values[path[0].id])}:`),
        ...rows,
        html("p", "step faint", back),
    );
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createHolderGraph(app) {
    const toolbar = html("div", "toolbar");
    const picture = new FlameBoxes(app, "step");
    const cycles = html("div", "cycles");
    picture.scroller.append(cycles);
    const draw = () => {
        const { profile, state } = app;
        const flame = shownHolders(profile, state);
        const { findings, whyNoScan } = shownDiagnosis(profile, state);
        picture.scroller.hidden = picture.status.hidden = !flame;
        if (!flame)
            return fill(
                toolbar,
                html("p", "empty", `The holders of this process are unknown: ${whyNoScan}.`),
            );
        const found = state.search.trim() ? search(app, flame) : null;
        const { holding } = findings.find(({ lineIndex }) => lineIndex === state.line) ?? {};
        const blamed = holding ? boxesOfHolding(flame, holding) : [];
        fill(toolbar, ...summary(app, flame));
        fill(
            cycles,
            ...cyclesOf(flame)
                .slice(0, LISTED_CYCLES)
                .map((path) => cycleListing(app, flame, path)),
        );
        picture.draw({
            ...flame,
            figure: ({ id }) => [formatBytes(flame.values[id])],
            description: ({ id }) => description(flame, flame.boxes[id]),
            resting:
                found?.sentence ??
                "Each box points to those beneath it. Width: the bytes that only it keeps. No range or filter applies.",
            absence: "The scan found no live block.",
            identity: [chosenProcess(profile, state), state.search].join(),
            isMatch: found?.isMatch,
            startsAtTop: true,
            decorate: (box, element) => {
                element.classList.toggle("on-path", blamed.includes(box));
                annotate(flame, flame.boxes[box.id], element);
            },
        });
    };
    return { element: html("div", "pane flame holders", toolbar, picture.scroller, picture.status), draw };
}
