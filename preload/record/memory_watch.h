/* Decides when to read the process's memory, so that it takes little time and never pauses for long. */
#pragma once

#include "preload/format/heap_space.h"

#include <stdbool.h>
#include <stdint.h>

/* Takes a step of a reading if one is due and no other thread is taking one. Returns whether it did. */
bool memory_watch_poll(uint64_t now_ns);

/* In a forked child, before anything else here. */
void memory_watch_after_fork(void);

/* Call the rest inside deep_run(). */

/* For a process that joins the log. If it was attached to, a first reading shows its older heap. */
void memory_watch_start(bool is_attached);

/* Writes a reading of the totals, with an allocator's statement. */
void memory_watch_state(const HeapSpace *space);

/* At the end of the process in the log: takes a whole reading, however long that takes. */
void memory_watch_read_last(void);

/* Once the log is closed: gives back the memory that readings keep. */
void memory_watch_release(void);
