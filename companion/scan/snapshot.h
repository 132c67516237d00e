/* The first half of a scan, and the only one that needs the process: reading where its pointers lead. */
#pragma once

#include "analyzer/holders/pointer_search.h"
#include "analyzer/holders/site_choice.h"
#include "companion/scan/exit_queue.h"
#include "companion/scan/thread_copies.h"

/* glibc's record of a thread. Thread-local storage lies just below it. */
typedef struct {
    uint64_t address;
    bool is_alive;
} ControlBlock;

/* The values of the thread's keys end at the first. Then come its start's argument and its result. */
enum { CONTROL_BLOCK_KEYS_END_BYTES = 1552, CONTROL_BLOCK_BYTES = 2304 };

typedef struct {
    Follower *follower;
    pid_t pid;
    const Exit *exit; /* NULL while it runs */
    bool may_stop;
    Pause pause;
} SnapshotPlan;

/* A root pointer's range is the index of an area or, past those, of a thread. */
typedef struct {
    SnapshotPlan plan;
    ThreadHold *hold; /* of the other threads of a process that exits */
    RootAreas areas;
    const LoadedModule *last_module; /* that a word pointed into */
    GArray *threads;                 /* ThreadCopy */
    GArray *control_blocks;          /* ControlBlock */
    SiteChoice sites;
    PointerSearch search;
    HeapLevel level;
    uint64_t tick;   /* the index has the blocks that were live then */
    bool has_gaps;   /* some memory or some events went unseen, so nothing can be called lost */
    bool is_refused; /* these two say why it failed */
    bool is_too_large;
} Snapshot;

/* Either way, the snapshot needs snapshot_clear(). */
bool snapshot_take(Snapshot *snapshot, SnapshotPlan plan);
void snapshot_clear(Snapshot *snapshot);
