/* The interface between `heapprof record --pid` and the library that it loads into a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * An AttachState, and two functions that each take an AttachRequest and whether their thread was waiting in a
 * system call. The first release passes 0 for that, and ignores it.
 */
#define ATTACH_STATE_SYMBOL "heapprof_attach_state"
#define ATTACH_START_SYMBOL "heapprof_attach_start"
#define ATTACH_STOP_SYMBOL "heapprof_attach_stop"
/* One that fills an AttachPatches, before the start. The first release lacks it. */
#define ATTACH_PATCHES_SYMBOL "heapprof_attach_patches"

/* A library is never unloaded, so a later release can meet this one. Raise this with any change here. */
enum { ATTACH_VERSION = 1 };

/* The recorder ends the log by itself once the heartbeat has not changed for this long. */
enum { ATTACH_LEASE_MS = 3000 };

typedef enum {
    ATTACH_LOADING, /* the constructor has not finished */
    ATTACH_IDLE,
    ATTACH_PRELOADED, /* the library came with the program, and records all of its life */
    ATTACH_RECORDING,
    ATTACH_ENDED, /* the log has ended, but the program's calls still pass through the hooks */
} AttachPhase;

/* The command reads this from outside, and writes the last two fields. */
typedef struct {
    uint32_t version;
    uint32_t phase; /* AttachPhase */
    uint64_t run_id;
    uint64_t heartbeat;
    uint64_t ending_run_id; /* asks the next hook of that run to end the log */
} AttachState;

typedef enum {
    ATTACH_DONE = 1,
    ATTACH_TAKEN,  /* another command is recording */
    ATTACH_BUSY,   /* a thread has not left a hook of the last recording */
    ATTACH_NO_LOG, /* see `log_errno` */
} AttachOutcome;

typedef struct {
    uint64_t run_id;
    uint64_t abandoned_run_id; /* a recording whose command has gone, which may be ended; or 0 */
    uint64_t max_size_bytes;   /* 0 for the default */
    uint64_t sample_interval_bytes;
    char name[64];
    char directory[4096];

    /* The answer. */
    uint32_t outcome; /* AttachOutcome */
    int32_t log_errno;
} AttachRequest;

enum { CODE_PATCH_BYTES = 5 };

/* The jump that sends an entry point of a linked-in allocator to its hook. */
typedef struct {
    uint64_t address;
    uint8_t before[CODE_PATCH_BYTES];
    uint8_t after[CODE_PATCH_BYTES];
} CodePatch;

/* All those of one allocator. */
typedef struct {
    uint64_t address; /* of the CodePatches, which stay there */
    uint64_t count;
    uint64_t code_start; /* of the pages to which they lead */
    uint64_t code_end;
} CodePatchSet;

enum { ATTACH_MAX_PATCH_SETS = 16, ATTACH_MAX_PATCHES = 512 };

typedef struct {
    uint64_t set_count;
    CodePatchSet sets[ATTACH_MAX_PATCH_SETS];
} AttachPatches;

/* Whether a thread that went on at this address would land in the middle of the jump. */
static inline bool code_patch_splits(const CodePatch *patch, uint64_t address)
{
    return address - patch->address - 1 < CODE_PATCH_BYTES - 1;
}
