/*
 * Makes a process's memory history as it is replayed. Every reading gives a point. A census costs as much as
 * the heap is large, so it is taken only as often as the events pay for, and when evidence is about to go.
 */
#pragma once

#include "analyzer/log/log_file.h"
#include "analyzer/rss/memory_history.h"

typedef struct MemoryTracker MemoryTracker;

/* Watches `heap`, which must be empty, until it is freed. `end_ns` is about when the replay will end. */
MemoryTracker *memory_tracker_new(Heap *heap, const LogInfo *log, const LogProcess *process, uint64_t end_ns);
void memory_tracker_free(MemoryTracker *tracker);

void memory_tracker_map(MemoryTracker *tracker, const Mapping *mapping);

/* `high_rss_bytes` is the most since the last reading. Before the range begins, no point is made. */
void memory_tracker_reading(MemoryTracker *tracker, const MemoryReading *reading, uint64_t time_ns,
                            uint64_t high_rss_bytes);

/* The history so far, with a census of its last point. The caller frees it, and the tracker can go on. */
MemoryHistory *memory_tracker_history(MemoryTracker *tracker);
