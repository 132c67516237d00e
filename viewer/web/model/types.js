// The JSON that viewer/html/ writes. Times are nanoseconds from the start of the run. An index of -1 means none.
export {};

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {number} parentPid
 * @property {string} name
 * @property {string} command
 * @property {string} allocator
 * @property {string} end in words
 * @property {boolean} isFork
 * @property {boolean} isRssLowerBound
 * @property {number} startNs
 * @property {number} endNs
 * @property {number} calls this and the peaks know no filter
 * @property {number} peakBytes
 * @property {number} peakRssBytes
 * @property {number} first the first bucket in which it ran
 * @property {number} last
 * @property {number[]} peaks the most live bytes in each bucket from `first` on
 * @property {number[]} rss likewise
 *
 * @typedef {{process: number, tid?: number, name: string | null}} Thread A thread; if nameless, all the others.
 *   The pools are numbered after the processes.
 *
 * @typedef {[node: number, line: number, isWhole: number, thread: number, cells: number[], crossings: number[],
 *   tag: number]} Track The blocks of one thread and tag whose stacks reach a node, and end there if `isWhole`.
 *   A cell is six numbers: bucket, calls, bytes, short-lived calls, and the change in live bytes up to the bucket's
 *   end and up to its peak. A crossing is three: the buckets in which short-lived blocks were made and freed, and
 *   their count.
 *
 * @typedef {object} Tree
 * @property {number[]} nodes pairs of parent and location, which is -1 where a stack was cut and -2 where it is unknown.
 *   Node 0 is the root, and node n is pair n - 1.
 * @property {Track[]} tracks
 *
 * @typedef {object} LineFacts Over the whole run.
 * @property {string | null} libraryCall
 * @property {{min_ns: number, calls: number}[]} liveAges the part of `lifetimes` that was never freed
 * @property {number} [callsVariance] only in a sampled log
 * @property {number} [bytesVariance]
 * @property {{text: string} | null} advice this and the rest are as in the JSON report
 * @property {number} max_live_bytes
 * @property {number | null} lost_bytes
 * @property {number | null} unused_bytes
 * @property {number | null} duplicate_bytes
 * @property {number | null} typical_size_bytes
 * @property {number | null} typical_lifetime_ns
 * @property {number | null} aligned_calls
 * @property {number | null} alignment_bytes
 * @property {{min_bytes: number, calls: number}[]} sizes
 * @property {{min_ns: number, calls: number}[]} lifetimes
 * @property {{text: string, kind: string, steps: number, copied_bytes: number} | null} growth
 *
 * @typedef {{kind: string, words: string}} Root
 * @typedef {[field: string | null, line: number, location: number]} StepPlace The field is its parent's.
 * @typedef {[parent: number, bytes: number, blocks: number, closesCycle: number, what: Root | StepPlace]} Step
 *   A root, or the blocks of one line, with all that they retain. It comes after its parent.
 * @typedef {{steps: Step[], unlistedBytes: number}} Holders The bytes are those of the roots that did not fit.
 * @typedef {{root: Root, path: StepPlace[]}} Holding Of a long path, the first steps and the last.
 *
 * @typedef {object} Finding As in the JSON report, with the indices of its process, lines and callers.
 * @property {string} kind
 * @property {string | null} mechanism
 * @property {number} pid
 * @property {number} process
 * @property {number} process_count
 * @property {number} lineIndex
 * @property {number} relatedIndex
 * @property {number[]} callerLocations
 * @property {Holding} [holding]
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
 * @property {[line: number, live: number, pins: number, leftGaps: number, releasable: number][]} lines
 *
 * @typedef {Record<"line" | "mapped" | "stacks" | "file" | "shared" | "lazy_free" | "locked", number>} MappedLine
 *   The resident bytes of a line's mappings and thread stacks; the last four lie within those.
 *
 * @typedef {object} Account What one process's RSS was made of.
 * @property {number} momentNs that the diagnosis rests on
 * @property {string | null} largeStates a sentence on the states of pages, at the moment
 * @property {{time_ns: number, rss_bytes: number, estimated: boolean, parts: Record<string, number>}} peak
 * @property {number} peakLineIndex
 * @property {number[]} times of the readings
 * @property {number[]} isEstimate 1 where the heap's pages were not counted
 * @property {Record<string, number[]>} parts at each reading; one that is always 0 is left out
 * @property {Record<string, number[]>} states likewise
 * @property {MappedLine[]} mappedLines at the moment
 * @property {number[][]} mappedStacks line, calls, bytes of address space, and then the callers' locations
 * @property {PageMap[]} maps
 *
 * @typedef {{verdict: string, summary: string}} Verdict
 * @typedef {object} Details
 * @property {Finding[]} findings
 * @property {Holders} [holders] the only process of a run has none but the run's
 * @property {Account} [account] this and the rest are only of a process
 * @property {number} [scanNs] of the scan that tells what is held
 * @property {boolean} [hasExitScan] which then tells what is lost
 * @property {string} [whyNoScan]
 *
 * @typedef {Verdict & Details} Diagnosis
 *
 * @typedef {object} Change Its figures are calls, bytes, bytes at the peak and bytes at the end.
 * @property {"new" | "gone" | "edited" | "kept"} status
 * @property {boolean} isWholeFunction
 * @property {number[]} lines
 * @property {number[]} before
 * @property {number[]} after
 * @property {string | null} oldPlace
 * @property {string | null} oldText
 *
 * @typedef {object} Baseline
 * @property {string} name
 * @property {string | null} verdict
 * @property {number[]} before as in a change, and then the peak of RSS if both runs know it
 * @property {number[]} after
 * @property {string[]} notes
 * @property {Change[]} changes the most prominent first
 * @property {number} unlisted how many further lines changed
 *
 * @typedef {object} Run
 * @property {string | null} filter
 * @property {string | null} focus
 * @property {number} calls whether the filter keeps them or not
 * @property {boolean} hasRange
 * @property {boolean} hasSomeProcesses
 * @property {boolean} isAtExit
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
 * @property {number} lead
 * @property {number} mergedProcesses
 * @property {number[]} pools the last bucket of each pool of merged processes
 * @property {number[]} pooledRss the sum of their RSS in each bucket
 * @property {number} runPeakBytes the highest sum of PSS; 0 if unknown
 * @property {string | null} unrecorded a list of the programs that left no log
 * @property {Thread[]} threads
 * @property {string[]} tags the first stands for none
 * @property {number} mergedLines they all have the index after the last line's
 * @property {Tree} callees from the outermost frames inwards; a track that is not whole has no line
 * @property {Tree} callers from the innermost frames outwards; every track has its line
 * @property {Diagnosis} diagnosis of all the processes
 * @property {Diagnosis[]} diagnoses of each
 * @property {Verdict & {place: string | null}} [wholeRun] where the page is of a range
 * @property {string | null} copies a sentence on the pages that were copied after a fork
 * @property {string | null} failedCalls a sentence on those of all processes
 * @property {Baseline | null} baseline
 *
 * @typedef {object} Code
 * @property {(LineFacts & {location: number})[]} lines
 * @property {number[]} locations sixes: the names of the short and the full function, the file and the module;
 *   the line number; and 1 for the user's own code
 * @property {[file: number, number: number, text: string][]} source
 * @property {string[]} names
 */
