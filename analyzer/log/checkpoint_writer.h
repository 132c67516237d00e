/*
 * Makes the next checkpoint of a log. Start it, then read each process to its end and add its past, and then
 * finish it.
 */
#pragma once

#include "analyzer/log/past.h"

/* The events of a dead process that lie in a buffer which is still open. */
typedef struct {
    uint64_t offset;
    bool is_slot;
} DeadBuffer;

typedef struct {
    CheckpointPayload said; /* but for its size */
    GArray *stretches;      /* pairs of offsets */
    GPtrArray *bundles;     /* GBytes: whole chunks */
    GArray *dead_buffers;   /* DeadBuffer: all their events are folded */
} Checkpoint;

void checkpoint_free(Checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoint, checkpoint_free)

typedef struct CheckpointWriter CheckpointWriter;

/*
 * Plans to drop the chunks that end by `end_offset`. It borrows the file, which must not be refreshed any
 * more.
 */
CheckpointWriter *checkpoint_writer_new(LogFile *file, uint64_t end_offset);
void checkpoint_writer_free(CheckpointWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckpointWriter, checkpoint_writer_free)

/* A reader of the events to fold. Those of a plain log end where some thread's may still be missing. */
LogReader *checkpoint_writer_read(const CheckpointWriter *writer, uint32_t process, StackTable *stacks);

/* Whether the process ended so long ago that it will have no more events, and all of them get folded. */
bool checkpoint_writer_is_over(const CheckpointWriter *writer, uint32_t process);

/*
 * What the past's waypoints, facts and readings would take. Up to `slight_bytes` it is only an upper bound.
 */
uint64_t checkpoint_writer_measure(const CheckpointWriter *writer, const LogReader *reader, const Past *past,
                                   uint64_t slight_bytes);

/* `past` is NULL if the reader gave no batch. */
void checkpoint_writer_add(CheckpointWriter *writer, uint32_t process, const LogReader *reader,
                           const Past *past);

/* `stacks` is the readers' table. Returns NULL if a chunk could not be read again. */
Checkpoint *checkpoint_writer_finish(CheckpointWriter *writer, const StackTable *stacks);
