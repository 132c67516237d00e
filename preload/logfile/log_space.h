/*
 * The log file as space: creating it, reserving room, letting go of it and taking it up again. The caller
 * holds the writer's lock, inside deep_run().
 */
#pragma once

#include "preload/logfile/file_window.h"

typedef struct {
    LogHeader *header; /* NULL while we have let go of the file */
    Window start;      /* the header's page */
    Window tail;       /* where this process wrote last */
    Window slots;      /* the first page of the slots; closed if there are none to be had */
    uint64_t size_bytes;
    uint64_t tail_claimed_bytes;
    LogStop stop_when_full;
    bool is_plain; /* the file cannot be mapped, so the header is shared memory and chunks are written */
} LogSpace;

/* Returns 0 or a negative errno value. */
int log_space_create(LogSpace *space, const char *program_name, uint64_t start_monotonic_ns);

/* Reserves room for a chunk, and maps it unless the file is plain. */
LogStop log_space_reserve(LogSpace *space, uint64_t span_bytes, uint64_t *offset);

/* For a plain file: writes a chunk and the header. */
LogStop log_space_write(LogSpace *space, uint64_t offset, const ChunkHeader *chunk, const void *payload);

/* Unmaps the file and trims it if no other process has it. Does nothing if it could not be opened again. */
void log_space_leave(LogSpace *space);

/* Unmaps the file for good. */
void log_space_drop(LogSpace *space);

/* Maps the file again. Unless `is_for_long`, a trimmed file then grows only by what is written. */
LogStop log_space_rejoin(LogSpace *space, bool is_for_long);

/* Notes in the file why the log stops, for when its header is not mapped. */
void log_space_note_stop(LogStop reason, uint64_t time_ns);
