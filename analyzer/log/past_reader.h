/*
 * Turns the past of a process into batches: its waypoints and facts by time, and then its live blocks and
 * freed places. Private to this folder.
 */
#pragma once

#include "analyzer/log/log_reader.h"
#include "analyzer/log/past_stacks.h"

typedef struct PastReader PastReader;

/* Borrows both, and goes on from where the threads and streams were read. */
PastReader *past_reader_new(ColumnReader *columns, PastStacks *stacks, uint32_t thread_count,
                            uint64_t start_ns);
void past_reader_free(PastReader *reader);

/* UINT64_MAX at the end, or once the columns have turned out bad. */
uint64_t past_reader_next_ns(const PastReader *reader);

/* That of the last waypoint that was read, or else the start. */
uint64_t past_reader_waypoint_ns(const PastReader *reader);

/* Returns whether it has made a batch. */
bool past_reader_read(PastReader *reader, Batch *batch);
