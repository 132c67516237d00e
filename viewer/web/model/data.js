// Turns the page's JSON into the profile that the rest of the script reads.
import { varianceMeasure } from "./sampling.js";

/**
 * @import { Measure } from "./selection.js"
 * @import { Code, LineFacts, Run, Tree } from "./types.js"
 *
 * @typedef {object} Location
 * @property {string} name
 * @property {string} fullName
 * @property {string} file "" if unknown
 * @property {string} module
 * @property {number} number 0 if unknown
 * @property {boolean} isOwn
 *
 * @typedef {{index: number, location: Location, place: string, text: string, facts?: LineFacts}} Line
 * @typedef {Run & {lines: Line[], locations: Location[], source: Map<string, Map<number, string>>,
 *   varianceOf: Measure | null}} Profile
 */

const LOCATION_CUT = -1;

/**
 * @param {string} name
 * @returns {Location}
 */
function placeholder(name) {
    return { name, fullName: name, file: "", module: "", number: 0, isOwn: true };
}

const CUT = placeholder("(deeper than recorded)");
const UNKNOWN = placeholder("(unknown stack)");

/**
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {number} node
 */
export function nodeLocation(profile, tree, node) {
    const index = tree.nodes[2 * node - 1];
    if (index >= 0) return profile.locations[index];
    return index === LOCATION_CUT ? CUT : UNKNOWN;
}

/**
 * @param {Tree} tree
 * @param {number} node
 */
export function nodeParent(tree, node) {
    return tree.nodes[2 * node - 2];
}

/** @param {Location} location */
export function hasLine(location) {
    return location.file !== "" && location.number > 0;
}

/**
 * "parse.c:12", or else the function. The path keeps `depth` directories.
 * @param {Location} location
 */
export function placeOf(location, depth = 0) {
    if (!hasLine(location)) return location.name;
    const path = location.file.split("/").slice(-1 - depth);
    return `${path.join("/")}:${location.number}`;
}

/**
 * Leaves out the file of a place that follows another in the same: "parse.c:12", ":40".
 * @param {string[]} places
 */
export function shortenPlaces(places) {
    const fileOf = (/** @type {string | undefined} */ place) => place?.match(/^(.*):\d+$/s)?.[1];
    return places.map((place, i) =>
        fileOf(place) && fileOf(place) === fileOf(places[i - 1])
            ? place.slice(place.lastIndexOf(":"))
            : place,
    );
}

/**
 * @param {Profile["source"]} source
 * @param {Location} location
 */
export function sourceText(source, location) {
    return source.get(location.file)?.get(location.number)?.trim() ?? "";
}

/** @param {string} path */
function tailsOf(path) {
    return path.split("/").map((_, i, parts) => parts.slice(i).join("/"));
}

/**
 * Files of one name, such as the src/lib.rs of each crate, keep as many directories as tell them apart.
 * @param {Location[]} locations
 */
function distinctPlaces(locations) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const file of new Set(locations.map((location) => location.file)))
        for (const tail of tailsOf(file)) counts.set(tail, (counts.get(tail) ?? 0) + 1);
    return locations.map((location) => {
        const depth = tailsOf(location.file).filter((tail) => counts.get(tail) !== 1).length;
        return placeOf(location, depth);
    });
}

/**
 * @param {Run & Code} data
 * @returns {Profile}
 */
export function readProfile(data) {
    /** @type {Location[]} */
    const locations = [];
    for (let i = 0; i < data.locations.length; i += 6) {
        const [name, fullName, file, module] = data.locations.slice(i, i + 4).map((n) => data.names[n] ?? "");
        const isOwn = data.locations[i + 5] === 1;
        locations.push({ name, fullName, file, module, number: data.locations[i + 4], isOwn });
    }
    /** @type {Profile["source"]} */
    const source = new Map();
    for (const [file, number, text] of data.source)
        source.set(data.names[file], (source.get(data.names[file]) ?? new Map()).set(number, text));

    const ofLines = data.lines.map((line) => locations[line.location] ?? UNKNOWN);
    if (data.mergedLines) ofLines.push(placeholder(`(${data.mergedLines} small lines, merged)`));
    const lines = distinctPlaces(ofLines).map((place, index) => {
        const location = ofLines[index];
        return { index, location, place, text: sourceText(source, location), facts: data.lines[index] };
    });
    const profile = { ...data, lines, locations, source, varianceOf: null };
    return { ...profile, varianceOf: varianceMeasure(profile) };
}
