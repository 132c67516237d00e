/*
 * Decides when to ask an allocator other than glibc for its statistics, and whether this thread may. That is
 * done in an attach and in a sampled run. Hold no lock or lane while it asks, and do not have the lanes
 * halted.
 */
#pragma once

#include "preload/sys/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Whether the hooks have anything to ask. */
extern INTERNAL atomic_bool allocator_watch_is_on;

/* For a process that joins the log. */
void allocator_watch_start(bool is_attached);

/* In a forked child, before anything else here. */
void allocator_watch_after_fork(void);

/* These two ask if that is due. Only an allocation's or a free's hook may call them, before the real call. */
void allocator_watch_poll(void);
void allocator_watch_note_call(int gained_blocks); /* for one that is recorded */

/* On a thread that an attach has borrowed. What that may not ask is left to the next hook. */
void allocator_watch_ask_borrowed(bool was_waiting);
