/*
 * What stands in for the old chunks of a bounded log. docs/log-format.md explains the words.
 *
 * A checkpoint is a CHUNK_CHECKPOINT and then bundles. Those hold the old chunks that still matter, one
 * CHUNK_PAST_STACKS, and each process's past. The last two are columns of varints. A chunk holds a part of
 * the column that its `stream` names, and further chunks continue it.
 */
#pragma once

#include "preload/format/layout.h"

/* Then two offsets for each stretch before `resume_offset` that was still being written. */
typedef struct {
    uint64_t number;
    uint64_t size_bytes;          /* of this chunk and the bundles behind it */
    uint64_t resume_offset;       /* of the first chunk that is not folded */
    uint32_t dropped_chunk_count; /* of those that the header counts */
    uint32_t stretch_count;
    uint32_t parked_number; /* of the last parked chunk that it has taken in; see parked.h */
    uint32_t unused;
} CheckpointPayload;

/* The most that a bundle holds, unpacked: any one chunk fits. */
enum { BUNDLE_MOST_BYTES = LOG_MAX_PAYLOAD_BYTES + sizeof(ChunkHeader) };

/*
 * The columns of CHUNK_PAST_STACKS, whose time is that up to which all is folded. Each list starts with its
 * count. A stack's number is 0 for the root, 1 for that of a cut stack, 2 if unknown, and else counts the
 * nodes from 3.
 */
typedef enum {
    STACKS_DAMAGE,  /* 1 if a part of what was folded was damaged */
    STACKS_FRAMES,  /* list: a module's id, a file address */
    STACKS_PARENTS, /* list: how many nodes before this one its parent is */
    STACKS_NODE_FRAMES,
} StacksColumn;

/*
 * The columns of CHUNK_PAST. A number marked ~ is signed, and one marked + is the difference from the last.
 */
typedef enum {
    PAST_TEXTS,   /* each ends with a NUL; the other columns take them in order */
    PAST_THREADS, /* list: tid, creator plus one, calls modulo 32, name */
    /*
     * List: number, events read, time, tid, thread plus one, whether the next free is short-lived, tag, tree,
     * whether its stacks are lost, how many it has defined.
     */
    PAST_STREAMS,
    PAST_STREAM_STACKS, /* ~+ each that a stream has defined */
    PAST_FRAMES,        /* list: by the process's frame number, the frame plus one */
    PAST_SEGMENTS,      /* list: the address and size of a System V segment */
    PAST_TRACKS,        /* list: ~+ stack, thread, tag, whether reported, all calls, bytes of traits */
    PAST_TRAITS,        /* see analyzer/heap/traits.h */

    /* List: + time, the least and most that was live since the last, how many tracks have changed. */
    PAST_WAYPOINTS,
    PAST_CHANGED_TRACKS, /* + within a waypoint; the next five columns say by how much */
    PAST_CALLS,
    PAST_BYTES,
    PAST_SHORT_LIVED_CALLS,
    PAST_LIVE_BLOCKS, /* ~ */
    PAST_LIVE_BYTES,  /* ~ */
    PAST_FACTS,       /* list: + time, PastFactKind, thread, stack, five numbers */
    PAST_FACT_TEXTS,  /* one for each */

    PAST_BLOCK_TRACKS, /* list: a live block's track; the next four columns describe it */
    PAST_BLOCK_GAPS,   /* ~ from the end of the one before */
    PAST_BLOCK_SIZES,
    PAST_BLOCK_AGES,  /* ~+ in ticks, at the last waypoint */
    PAST_BLOCK_FLAGS, /* PAST_BLOCK_GROWN, PAST_BLOCK_RECENT, and above them its ordinal */
    PAST_FREED,       /* list: ~ gap, bytes, track, and the size of the block that last lay there */
    PAST_COLUMN_COUNT,
} PastColumn;

enum { PAST_BLOCK_GROWN = 1, PAST_BLOCK_RECENT = 2, PAST_BLOCK_ORDINAL_SHIFT = 2, PAST_FACT_NUMBERS = 5 };

/* The threads from this one on share its number. */
enum { PAST_LAST_THREAD = 255 };

typedef enum {
    FACT_MAPPING,       /* address, size, detail, MappingKind, whether it is the allocator's */
    FACT_GONE_MAPPINGS, /* calls, bytes: mappings that were made and ended between two waypoints */
    FACT_FAILURE,       /* calls, the largest size, FailureKind */
    FACT_PHASE,
    FACT_LINKED_CALLER,
} PastFactKind;
