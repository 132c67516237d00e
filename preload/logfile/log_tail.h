/* Makes room for chunks at the log's end. The caller holds the writer's lock, inside deep_run(). */
#pragma once

#include "preload/logfile/log_space.h"

/* Reserves room for a chunk, gives its place in the file, and maps it unless the log is plain. */
LogStop log_tail_reserve(LogSpace *space, uint64_t span_bytes, uint64_t *place);

/*
 * Claims a few of the pages that a chunk would take if it were reserved now, which is most of the time to
 * write it. Returns whether there are more to claim.
 */
bool log_tail_claim_ahead(LogSpace *space, uint64_t span_bytes);

/* For a plain log: writes a sealed chunk into the room that was reserved for it. */
LogStop log_tail_write(LogSpace *space, uint64_t offset, const ChunkHeader *chunk, const void *payload);
