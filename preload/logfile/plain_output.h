/*
 * Writes to a log whose mapping must not be stored through. Each of these fails with an error where a store
 * would raise SIGBUS. Call them inside deep_run().
 */
#pragma once

#include "preload/logfile/file_window.h"

/*
 * Writes a chunk into reserved room, counts it in `header`, and then brings that and the file's into step.
 * `start` is the mapping of the file's first page, which may be closed.
 */
LogStop plain_output_chunk(const Window *start, LogHeader *header, uint64_t offset, const ChunkHeader *chunk,
                           const void *payload);

/* Brings the file's header up to date with `header`, which other processes may be changing. */
LogStop plain_output_header(const Window *start, const LogHeader *header);
