/* All the lanes of the process, and which thread has which. Call these inside deep_run(). */
#pragma once

#include "preload/record/lane.h"

/* A lane for the calling thread: that of a thread that has ended, or a new one. NULL stops the log. */
Lane *lane_pool_take(uint32_t pid, uint32_t generation);

/* The lanes form a list that only grows at its front, so any thread can follow it. */
Lane *lane_pool_first(void);

/* Forgets every lane: in a forked child they are the parent's. */
void lane_pool_drop_all(void);

/*
 * Between two attaches the lanes stay with their threads, none of which may be inside a hook. The first gives
 * back their memory, and the second makes them as new for a log that has just started.
 */
void lane_pool_release(void);
void lane_pool_restart(void);

/* The resident pages of the lanes' buffers that belong to the file. */
uint64_t lane_pool_mapped_bytes(void);

/* Whether the lane is the calling thread's. Signal handlers that interrupt hooks give a thread several. */
bool lane_pool_is_ours(const Lane *lane);

bool lane_pool_has_lost_owner(const Lane *lane, uint32_t pid);

/* In a forked child: applies lane_disown() to this thread's busy lanes, and returns whether it has any. */
bool lane_pool_disown_interrupted(void);
