// Turns a tree of frames into the boxes of a flame graph. The shape is fixed; only the values follow the range.
import { hasLine, nodeLocation, nodeParent, placeOf } from "./data.js";
import { trackFigures } from "./selection.js";

/**
 * @import { Line, Location, Profile, Track } from "./data.js"
 * @import { Metric, Selection } from "./selection.js"
 *
 * @typedef {object} Box
 * @property {number} id its index; a parent's is below its child's
 * @property {Box | null} parent
 * @property {"root" | "own" | "library" | "line" | "merged"} kind
 * @property {string} name
 * @property {Location | null} location
 * @property {number} line the line that it stands for, or -1
 * @property {Map<string, Box>} children
 *
 * @typedef {{boxes: Box[], tracks: Track[], boxOfTrack: Box[]}} Flame
 * @typedef {{isFolded: boolean, byCallSite?: boolean}} Style
 */

class Builder {
    /** @type {Box[]} */
    boxes = [];

    /** @param {Style} style */
    constructor(style) {
        this.style = style;
        this.root = this.child(null, "", "root", "all", null);
    }

    /**
     * @param {Box | null} parent
     * @param {string} key
     * @param {Box["kind"]} kind
     * @param {string} name
     * @param {Location | null} location
     */
    child(parent, key, kind, name, location) {
        let box = parent?.children.get(key);
        if (!box) {
            box = { id: this.boxes.length, parent, kind, name, location, line: -1, children: new Map() };
            this.boxes.push(box);
            parent?.children.set(key, box);
        }
        return box;
    }

    /**
     * Where libraries are folded, their frames add no box.
     * @param {Box} parent
     * @param {Location} location
     */
    addFrame(parent, location, isKept = location.isOwn || !this.style.isFolded) {
        if (!isKept) return parent;
        const key = this.style.byCallSite ? `${placeOf(location)} ${location.name}` : location.fullName;
        return this.child(parent, key, location.isOwn ? "own" : "library", location.name, location);
    }

    /**
     * Without line information, the function's box stands for the line.
     * @param {Box} parent
     * @param {Line} line
     */
    addLine(parent, { index, location, place }) {
        const box = hasLine(location)
            ? this.child(parent, `\0${index}`, "line", place, location)
            : this.addFrame(parent, location, true);
        box.line = index;
        return box;
    }

    /** @param {Box} parent */
    addMerged(parent) {
        return this.child(parent, "\0", "merged", "(small stacks, merged)", null);
    }
}

/**
 * @param {Location} location
 * @param {Line} line
 */
function isAt(location, { location: own }) {
    return (
        location.file === own.file &&
        (hasLine(own) ? location.number === own.number : location.fullName === own.fullName)
    );
}

/**
 * Callers above callees. The line that is charged has a box beneath its function's.
 * @param {Profile} profile
 * @param {Style} style
 * @returns {Flame}
 */
export function calleeFlame(profile, style) {
    const tree = profile.callees;
    const builder = new Builder(style);
    const boxOfNode = [builder.root];
    for (let node = 1; node <= tree.nodes.length / 2; node++) {
        const above = boxOfNode[nodeParent(tree, node)];
        boxOfNode.push(builder.addFrame(above, nodeLocation(profile, tree, node)));
    }
    const boxOfTrack = tree.tracks.map(([leaf, index, isWhole]) => {
        if (!isWhole) return builder.addMerged(boxOfNode[leaf]);
        const line = profile.lines[index];
        const tail = [];
        let node = leaf;
        let own = -1;
        for (; node && own < 0; node = nodeParent(tree, node)) {
            tail.push(nodeLocation(profile, tree, node));
            if (isAt(tail[tail.length - 1], line)) own = tail.length - 1;
        }
        if (own < 0) return boxOfNode[leaf];
        let box = boxOfNode[node];
        for (let i = tail.length - 1; i >= 0; i--) {
            if (i !== own || hasLine(line.location)) box = builder.addFrame(box, tail[i]);
            if (i === own) box = builder.addLine(box, line);
        }
        return box;
    });
    return { boxes: builder.boxes, tracks: tree.tracks, boxOfTrack };
}

/**
 * Callees above callers. Folded, it starts at the lines.
 * @param {Profile} profile
 * @param {Style} style
 * @returns {Flame}
 */
export function callerFlame(profile, style, tracks = profile.callers.tracks) {
    const tree = profile.callers;
    const builder = new Builder(style);
    /** @type {Map<number, {box: Box, isPastLine: boolean}>} */
    const reached = new Map();
    const boxOfTrack = tracks.map(([leaf, index, isWhole]) => {
        const line = profile.lines[index];
        // Lines can share a node, and each gives it another box.
        const keyOf = (/** @type {number} */ node) => node * profile.lines.length + index;
        const path = [];
        let start = leaf;
        for (; start && !reached.has(keyOf(start)); start = nodeParent(tree, start)) path.push(start);
        let { box, isPastLine } = reached.get(keyOf(start)) ?? { box: builder.root, isPastLine: false };
        for (const node of path.reverse()) {
            const location = nodeLocation(profile, tree, node);
            if (!isPastLine && isAt(location, line)) {
                isPastLine = true;
                box = builder.addLine(box, line);
                if (hasLine(location) && !style.byCallSite) box = builder.addFrame(box, location);
            } else if (isPastLine || !style.byCallSite) {
                box = builder.addFrame(box, location);
            }
            reached.set(keyOf(node), { box, isPastLine });
        }
        if (box === builder.root) box = builder.addLine(box, line);
        return isWhole ? box : builder.addMerged(box);
    });
    return { boxes: builder.boxes, tracks, boxOfTrack };
}

/**
 * Each box's value, with all beneath it.
 * @param {Profile} profile
 * @param {Flame} flame
 * @param {Selection} selection
 * @param {Metric} metric
 */
export function flameValues(profile, { boxes, tracks, boxOfTrack }, selection, metric) {
    const values = new Float64Array(boxes.length);
    tracks.forEach((track, i) => {
        values[boxOfTrack[i].id] += trackFigures(profile, selection, track)[metric];
    });
    for (let id = boxes.length - 1; id > 0; id--) values[boxes[id].parent?.id ?? 0] += values[id];
    return values;
}

/**
 * The children that have a value, the largest first.
 * @param {Box} box
 * @param {Float64Array} values
 */
export function childrenOf(box, values) {
    const rank = (/** @type {Box} */ child) => (child.kind === "merged" ? 0 : values[child.id]);
    return [...box.children.values()].filter(({ id }) => values[id] > 0).sort((a, b) => rank(b) - rank(a));
}

/**
 * Whether the function, the place or the source holds `text`, in either case.
 * @param {string} text
 * @param {Location} location
 * @param {Line} [line]
 */
export function mentions(text, location, line) {
    const place = line ? `${location.file}:${location.number} ${line.text}` : location.file;
    return `${location.fullName} ${location.name} ${place}`.toLowerCase().includes(text.trim().toLowerCase());
}

/**
 * Which boxes match, and their sum, in which a match beneath another counts once.
 * @param {Profile} profile
 * @param {Flame} flame
 * @param {Float64Array} values
 * @param {string} text
 */
export function searchFlame(profile, { boxes }, values, text) {
    const isMatch = boxes.map(
        ({ location, line }) => !!location && mentions(text, location, profile.lines[line]),
    );
    const isCovered = [...isMatch];
    let sum = 0;
    for (const { id, parent } of boxes) {
        if (parent && isCovered[parent.id]) isCovered[id] = true;
        else if (isMatch[id]) sum += values[id];
    }
    return { isMatch, sum };
}
