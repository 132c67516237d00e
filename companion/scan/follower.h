/* Follows the live blocks of a running process in its log. */
#pragma once

#include "analyzer/holders/pause.h"
#include "analyzer/rss/address_space.h"
#include "companion/scan/followed_heap.h"
#include "companion/scan/schedule.h"
#include "companion/scan/wakefulness.h"

/* What the followers of a run share: the open logs, the stacks and their symbols. */
typedef struct {
    StackTable *stacks;
    Symbolizer *symbolizer;
    GArray *fingerprints; /* for stack_fingerprint() */
    GHashTable *logs;
    ThinChunks *thin; /* borrowed */
    uint64_t run_id;
    char *root; /* of the processes' files, or NULL for our own */
    unsigned follower_count;
} FollowerContext;

typedef struct {
    FollowerContext *shared;
    struct FollowedLog *log;
    uint32_t process; /* indexes the log's */
    LogReader *reader;
    FollowedHeap heap;
    AddressSpace *space;
    bool is_too_large; /* its blocks have outgrown the memory at hand, and are no longer followed */
    uint64_t checked_count;
    Wakefulness wakefulness;
    /* The blocks that the last scan found no way to, by rising address, and its tick. */
    GArray *unreached;
    uint64_t unreached_tick;
} Follower;

FollowerContext *follower_context_new(uint64_t run_id, const char *root, ThinChunks *thin);
void follower_context_free(FollowerContext *shared);

/*
 * Starts on the latest process in a log that has this pid in its own namespace. NULL if there is none, or if
 * the log is not a whole one of the run.
 */
Follower *follower_new(FollowerContext *shared, const char *log_path, uint32_t own_pid);
void follower_free(Follower *follower);

/* Reads all that the log has. Returns false if it was ended early, or if events are missing for good. */
bool follower_catch_up(Follower *follower, Pause pause);

const LogInfo *follower_log(const Follower *follower);
const LogProcess *follower_process(const Follower *follower);
HeapLevel follower_level(const Follower *follower);

/* The module at a path, as the log has it if it does. */
ModuleId follower_module(const Follower *follower, const char *path);
