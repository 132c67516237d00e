// The JSON that viewer/html/ writes, and the profile that the rest of the script reads.
// Times are nanoseconds from the start of the run. An index of -1 means none.

/**
 * @typedef {object} Process A pool of small processes has the pid 0, and only `first` and `last` besides.
 * @property {number} pid
 * @property {number} first the first bucket in which it ran
 * @property {number} last
 * @property {string} [name]
 * @property {string} [end]
 * @property {boolean} [isLead] over the whole run
 * @property {boolean} [isRssLowerBound]
 * @property {number[]} [peaks] the most live bytes in each bucket from `first` on
 * @property {number[]} [rss] likewise
 *
 * @typedef {{process: number, tid?: number, name: string | null}} Thread A thread; if nameless, all the others.
 *
 * @typedef {[node: number, line: number, isWhole: number, thread: number, cells: number[], crossings: number[]]}
 *   Track The blocks of one thread whose stacks reach a node, and end there if `isWhole`. A cell is six numbers:
 *   bucket, calls, bytes, short-lived calls, and the change in live bytes up to the bucket's end and up to its
 *   peak. A crossing is three: the buckets in which short-lived blocks were made and freed, and their count.
 *
 * @typedef {object} Tree
 * @property {number[]} nodes pairs of parent and location, which is -1 where a stack was cut and -2 where it is unknown.
 *   Node 0 is the root, and node n is pair n - 1.
 * @property {Track[]} tracks
 *
 * @typedef {object} LineFacts Over the whole run.
 * @property {string | null} libraryCall
 * @property {{text: string} | null} advice this and the rest are as in the JSON report
 * @property {number} max_live_bytes
 * @property {number | null} typical_size_bytes
 * @property {number | null} typical_lifetime_ns
 * @property {number | null} aligned_calls
 * @property {number | null} alignment_bytes
 * @property {{min_bytes: number, calls: number}[]} sizes
 * @property {{min_ns: number, calls: number}[]} lifetimes
 * @property {{text: string, kind: string, steps: number, copied_bytes: number} | null} growth
 *
 * @typedef {object} Finding As in the JSON report, with its lines' indices.
 * @property {string} kind
 * @property {number} pid
 * @property {number} process_count
 * @property {number} lineIndex
 * @property {number} relatedIndex
 * @property {number} bytes
 * @property {number} from_ns
 * @property {number} to_ns
 * @property {string} summary
 * @property {string | null} evidence
 * @property {string | null} advice
 * @property {string | null} will_not_help
 *
 * @typedef {object} PageMap
 * @property {number} timeNs
 * @property {number} stretchBytes
 * @property {number[][]} stretches address; live, pinned and releasable bytes; the line that freed the most;
 *   then pairs of a line and the bytes that it pins
 * @property {[line: number, live: number, pinned: number, releasable: number][]} lines
 *
 * @typedef {object} Diagnosis The findings are of all processes, and the rest is of the lead.
 * @property {string} verdict
 * @property {string} summary
 * @property {string | null} states a sentence on the large states of pages, at the moment
 * @property {string | null} copies a sentence on the pages that were copied after a fork
 * @property {string | null} failedCalls a sentence on those of all processes
 * @property {number} momentNs
 * @property {{time_ns: number, rss_bytes: number, estimated: boolean, parts: Record<string, number>} | null} peak
 * @property {number} peakLineIndex
 * @property {Finding[]} findings
 * @property {{time_ns: number, estimated: boolean, parts: Record<string, number>}[]} points as in the report
 * @property {PageMap[]} maps
 *
 * @typedef {object} Run
 * @property {string} command
 * @property {string} allocator
 * @property {string | null} filter
 * @property {string | null} focus
 * @property {boolean} isComplete
 * @property {boolean} hasSource
 * @property {number} sampleIntervalBytes 0 if the figures are exact
 * @property {number} startNs
 * @property {number} endNs
 * @property {number} originNs where bucket 0 starts
 * @property {number} bucketNs
 * @property {number} bucketCount
 * @property {string[]} warnings
 * @property {{name: string, time_ns: number}[]} phases
 * @property {Process[]} processes
 * @property {number} mergedProcesses
 * @property {Thread[]} threads
 * @property {number} mergedLines they all have the index after the last line's
 * @property {Tree} callees from the outermost frames inwards; a track that is not whole has no line
 * @property {Tree} callers from the innermost frames outwards; every track has its line
 * @property {Diagnosis} diagnosis
 *
 * @typedef {object} Code
 * @property {(LineFacts & {location: number})[]} lines
 * @property {number[]} locations sixes: the names of the short and the full function, the file and the module;
 *   the line number; and 1 for the user's own code
 * @property {[file: number, number: number, text: string][]} source
 * @property {string[]} names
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
 * @typedef {Run & {lines: Line[], locations: Location[], source: Map<string, Map<number, string>>}} Profile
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
 * @param {Profile["source"]} source
 * @param {Location} location
 */
export function sourceText(source, location) {
    return source.get(location.file)?.get(location.number)?.trim() ?? "";
}

/**
 * Files of one name, such as mod.rs, are told apart by their directories.
 * @param {Location[]} locations
 */
function distinctPlaces(locations) {
    /** @type {Map<string, Set<string>>} */
    const files = new Map();
    const baseName = (/** @type {Location} */ { file }) => file.slice(file.lastIndexOf("/") + 1);
    for (const location of locations)
        files.set(baseName(location), (files.get(baseName(location)) ?? new Set()).add(location.file));
    return locations.map((location) => placeOf(location, files.get(baseName(location))?.size === 1 ? 0 : 1));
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
    return { ...data, lines, locations, source };
}
