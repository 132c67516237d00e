/* All the lanes of the process, and which thread has which. Call these inside deep_run(). */
#pragma once

#include "preload/record/lane.h"

/* A lane for the calling thread: that of a thread that has ended, or a new one. NULL stops the log. */
Lane *lane_pool_take(uint32_t pid, uint32_t generation);

/* The lanes form a list that only grows at its front, so any thread can follow it. */
Lane *lane_pool_first(void);

/* Forgets every lane: in a forked child they are the parent's. */
void lane_pool_drop_all(void);

/* The resident pages of the lanes' buffers that belong to the file. */
uint64_t lane_pool_mapped_bytes(void);
