/* Changes a bounded log: it puts checkpoints in, and gives the space of old chunks back. */
#pragma once

#include "analyzer/log/checkpoint_writer.h"

typedef struct CheckpointStore CheckpointStore;

typedef enum {
    STORE_OPENED,
    STORE_BUSY,  /* another companion is folding it; or it is no log of the run, not yet, or compacted */
    STORE_PLAIN, /* the log cannot be bounded: it lies on a network's or an unknown file system, */
    STORE_UNFIT, /* or its size limit is too low, it is nearly full, or an earlier release writes it */
} StoreOutcome;

/*
 * Opens a log of the run, which nobody else can then fold. `keep_bytes` becomes its bound.
 * Returns NULL with any outcome but the first.
 */
CheckpointStore *checkpoint_store_open(const char *path, uint64_t run_id, uint64_t keep_bytes,
                                       StoreOutcome *outcome);
void checkpoint_store_close(CheckpointStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckpointStore, checkpoint_store_close)

typedef struct {
    uint64_t keep_bytes;
    uint64_t used_bytes;       /* of the disk; the next three are parts of it */
    uint64_t checkpoint_bytes; /* 0 if it has none */
    uint64_t chunk_bytes;      /* of those that are not folded */
    uint64_t parked_bytes;
    uint64_t end_offset;
    bool has_stopped;
} StoreUse;

StoreUse checkpoint_store_use(const CheckpointStore *store);

/*
 * Makes this the log's checkpoint, and drops what it stands for. A kill at any point leaves a whole log.
 * Returns 0 or an errno value.
 */
int checkpoint_store_commit(CheckpointStore *store, const Checkpoint *checkpoint);

/* Replaces a log that has a checkpoint and no writer by a copy with no holes. Returns 0 or an errno value. */
int checkpoint_store_compact(CheckpointStore *store);
