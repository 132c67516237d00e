// Turns a scan's tree of holders into the boxes of a flame graph.
import { placeOf } from "./data.js";
import { shownDiagnosis } from "./processes.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Box } from "./flame.js"
 * @import { Who } from "./processes.js"
 * @import { Waste } from "./state.js"
 * @import { Holders, Holding, Root, StepPlace } from "./types.js"
 *
 * @typedef {Box & {root: Root | null, field: string | null, blocks: number, closesCycle: boolean}} StepBox
 * @typedef {{boxes: StepBox[], values: Float64Array}} HolderFlame The values are retained bytes.
 */

/** @type {{key: Waste, label: string, meaning: string}[]} */
export const WASTES = [
    { key: "lost", label: "Lost", meaning: "Blocks that no pointer leads to" },
    {
        key: "unused",
        label: "Unused",
        meaning: "Resident bytes beyond a container's length, or never written",
    },
    { key: "duplicate", label: "Duplicate", meaning: "Blocks that repeat another of the line's" },
];

/** @param {Root} root */
export function isLost({ kind }) {
    return kind === "lost" || kind === "cycle";
}

/**
 * @param {Profile} profile
 * @param {StepPlace} step
 */
export function stepPlace({ lines, locations }, [, line, location]) {
    return lines[line]?.place ?? (location < 0 ? "(unknown stack)" : placeOf(locations[location]));
}

/**
 * What tells a step from its siblings, in any tree.
 * @param {Root | StepPlace} what
 */
function keyOf(what) {
    return JSON.stringify(Array.isArray(what) ? [what[0], what[1], what[1] < 0 && what[2]] : what);
}

/**
 * @param {Profile} profile
 * @param {Holders} holders
 * @returns {HolderFlame}
 */
function holderFlame(profile, { steps, unlistedBytes }) {
    /** @type {StepBox[]} */
    const boxes = [];
    /** @type {(parent: StepBox | null, key: string, box: Pick<Box, "kind" | "name"> & Partial<StepBox>) => void} */
    const add = (parent, key, box) => {
        const plain = { location: null, line: -1, root: null, field: null, blocks: 0, closesCycle: false };
        boxes.push({ id: boxes.length, parent, children: new Map(), ...plain, ...box });
        parent?.children.set(parent.children.has(key) ? `${boxes.length}` : key, boxes[boxes.length - 1]);
    };
    add(null, "", { kind: "root", name: "all" });
    for (const [parent, , blocks, closesCycle, what] of steps) {
        const above = boxes[parent + 1];
        if (!Array.isArray(what)) {
            add(above, keyOf(what), {
                kind: isLost(what) ? "lost" : "holder",
                name: what.words,
                root: what,
                blocks,
            });
            continue;
        }
        const [field, line, location] = what;
        const place = {
            name: stepPlace(profile, what),
            location: profile.locations[location] ?? null,
            line,
            field,
        };
        add(above, keyOf(what), {
            kind: "line",
            ...place,
            root: above.root,
            blocks,
            closesCycle: closesCycle === 1,
        });
    }
    add(boxes[0], "", { kind: "merged", name: "(small holders, merged)" });
    const values = Float64Array.from([0, ...steps.map(([, bytes]) => bytes), unlistedBytes]);
    for (const { id } of boxes[0].children.values()) values[0] += values[id];
    return { boxes, values };
}

/** @type {WeakMap<Holders, HolderFlame>} */
const flames = new WeakMap();

/**
 * The chosen process's, or else the run's; undefined if it had no scan.
 * @param {Profile} profile
 * @param {Who} who
 */
export function shownHolders(profile, who) {
    const { holders } = shownDiagnosis(profile, who);
    if (holders && !flames.has(holders)) flames.set(holders, holderFlame(profile, holders));
    return holders && flames.get(holders);
}

/**
 * The boxes along a finding's holder, from its root on, as far as the graph has them.
 * @param {HolderFlame} flame
 * @param {Holding} holding
 */
export function boxesOfHolding({ boxes }, { root, path }) {
    const found = [];
    /** @type {Box | undefined} */
    let box = boxes[0];
    for (const what of [root, ...path]) {
        box = box?.children.get(keyOf(what));
        if (box) found.push(box);
    }
    return found;
}

/**
 * From a box's root down to itself.
 * @param {HolderFlame} flame
 * @param {Box} box
 */
export function pathTo({ boxes }, box) {
    const path = [];
    for (let step = box; step.parent; step = step.parent) path.unshift(boxes[step.id]);
    return path;
}

/**
 * The paths that lead back to their first step, the heaviest first. Roots are left out.
 * @param {HolderFlame} flame
 */
export function cyclesOf(flame) {
    const { boxes, values } = flame;
    return boxes
        .filter(({ closesCycle, root }) => closesCycle && root?.kind === "cycle")
        .map((box) => pathTo(flame, box).slice(1))
        .sort((a, b) => values[b[0].id] - values[a[0].id]);
}
