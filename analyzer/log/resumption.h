/* Saves where a reader stands, and puts a new one there. Private to this folder. */
#pragma once

#include "analyzer/log/past.h"
#include "analyzer/log/reader_state.h"

/* `threads` is those of a Past. If the process `is_over`, no later event will need its streams' stacks. */
void resumption_write(Columns *columns, const LogReader *reader, const GArray *threads, bool is_over);

/* Sets the reader's streams to the end of the process's past, and prepares that past's batches. */
void resumption_start(LogReader *reader);
void resumption_clear(Resumption *resumption);

/* UINT64_MAX if the past has no more batches. */
uint64_t resumption_next_ns(const LogReader *reader);

/* Returns whether it has made a batch. */
bool resumption_read(LogReader *reader, Batch *batch);
