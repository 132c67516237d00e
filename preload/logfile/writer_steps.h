/*
 * The steps of a write to the log, which log_writer.c shares with the writer's buffers and with nobody else.
 */
#pragma once

#include "preload/logfile/log_space.h"
#include "preload/sys/compiler.h"

extern INTERNAL LogSpace writer_space;

/* Takes the lock in any case, and returns whether the file can be written. */
bool writer_enter(void);

/* Releases the lock, and returns `result`. */
bool writer_leave_with(bool result);

/* Stops the log if there is a reason to. Returns whether there is none. */
bool writer_check(LogStop reason);

/* Reserves room for a chunk, and gives its place in the file. */
LogStop writer_reserve(uint64_t span_bytes, uint64_t *offset);

/* Copies a header to its place in the mapped file, as that of an open chunk of this process. */
void writer_open_chunk(ChunkHeader *place, const ChunkHeader *chunk);

void writer_seal(ChunkHeader *chunk, uint32_t checksum);

/* Whether this thread has ended the log, so that nobody will save its buffer. */
bool writer_has_left(void);
