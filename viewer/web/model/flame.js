// Turns a tree of frames into the boxes of a flame graph. The shape is fixed; only the values follow the range.
import { hasLine, nodeLocation, nodeParent, placeOf } from "./data.js";
import { trackFigures } from "./selection.js";

/**
 * @import { Line, Location, Profile } from "./data.js"
 * @import { Measure, Metric, Selection } from "./selection.js"
 * @import { Track, Tree } from "./types.js"
 *
 * @typedef {object} Box
 * @property {number} id its index; a parent's is below its child's
 * @property {Box | null} parent
 * @property {"root" | "own" | "library" | "line" | "merged" | "holder" | "lost"} kind
 * @property {string} name
 * @property {Location | null} location
 * @property {number} line the line that it stands for, or -1
 * @property {Map<string, Box>} children
 *
 * @typedef {{boxes: Box[], tree: Tree, tracks: Track[], boxOfTrack: Box[]}} Flame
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
    return { boxes: builder.boxes, tree, tracks: tree.tracks, boxOfTrack };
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
    return { boxes: builder.boxes, tree, tracks, boxOfTrack };
}

/**
 * @param {Profile} profile
 * @param {Flame} flame
 * @param {Selection} selection
 * @param {Metric} metric
 * @param {Measure} measure
 */
export function trackValues(profile, { tracks }, selection, metric, measure = trackFigures) {
    return tracks.map((track) => measure(profile, selection, track)[metric]);
}

/**
 * Each box's value, with all beneath it.
 * @param {Flame} flame
 * @param {number[]} ofTracks
 */
export function boxValues({ boxes, boxOfTrack }, ofTracks) {
    const values = new Float64Array(boxes.length);
    ofTracks.forEach((value, i) => (values[boxOfTrack[i].id] += value));
    for (let id = boxes.length - 1; id > 0; id--) values[boxes[id].parent?.id ?? 0] += values[id];
    return values;
}

/**
 * The children that have a value, the largest first. What is lost stands apart, at the end.
 * @param {Box} box
 * @param {Float64Array} values
 */
export function childrenOf(box, values) {
    const rank = (/** @type {Box} */ child) => (child.kind === "merged" ? 0 : values[child.id]);
    return [...box.children.values()]
        .filter(({ id }) => values[id] > 0)
        .sort((a, b) => Number(a.kind === "lost") - Number(b.kind === "lost") || rank(b) - rank(a));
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
 * The sum of the stacks that match, folded frames included, and the boxes to light. Where the frame that matches
 * is folded away, the box at which its stack ends stands for it.
 * @param {Profile} profile
 * @param {Flame} flame
 * @param {number[]} ofTracks
 * @param {string} text
 */
export function searchFlame(profile, { boxes, tree, tracks, boxOfTrack }, ofTracks, text) {
    const locations = new Set(profile.locations.filter((location) => mentions(text, location)));
    const lines = profile.lines.map((line) => mentions(text, line.location, line));
    const isOnPath = [false];
    for (let node = 1; node <= tree.nodes.length / 2; node++)
        isOnPath.push(isOnPath[nodeParent(tree, node)] || locations.has(nodeLocation(profile, tree, node)));
    const isMatch = boxes.map(({ location, line }) => lines[line] ?? (!!location && locations.has(location)));
    const isCovered = [...isMatch];
    for (const { id, parent } of boxes) isCovered[id] ||= !!parent && isCovered[parent.id];
    let sum = 0;
    let isPartlyFolded = false;
    tracks.forEach(([node, line], i) => {
        const { id } = boxOfTrack[i];
        if (!ofTracks[i] || !(isCovered[id] || isOnPath[node] || lines[line])) return;
        sum += ofTracks[i];
        if (!isCovered[id]) isMatch[id] = isPartlyFolded = true;
    });
    return { isMatch, sum, isPartlyFolded };
}
