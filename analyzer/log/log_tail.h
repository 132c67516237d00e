/*
 * Follows which processes join and leave a growing log. Unlike a LogFile, it reads no events and keeps no
 * index, so it costs next to nothing however long the log gets.
 */
#pragma once

#include "preload/format/layout.h"

/* Start it zeroed. */
typedef struct {
    uint64_t offset;
    int64_t stalled_us; /* since when no chunk has begun at `offset`; 0 if one has */
} LogTail;

/* Gets a chunk of a process, an end or a child, with as much of its payload as has a fixed size. */
typedef void (*TailVisitor)(const ChunkHeader *chunk, const void *payload, void *context);

/*
 * Visits the chunks that are new. It stops before one that is being written, unless that has taken so long
 * that its writer must have died, or `may_wait` is false. If some have been folded away, it visits the start
 * and the end of every process, known or not.
 */
void log_tail_read(LogTail *tail, const char *path, int fd, const LogHeader *header, bool may_wait,
                   TailVisitor visit, void *context);
