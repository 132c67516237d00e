/*
 * Makes readings of the process's memory and writes them to the log. One reading can take many steps, on
 * different threads. Call these inside deep_run(), from one thread at a time.
 */
#pragma once

#include "preload/format/heap_space.h"
#include "preload/sys/time_budget.h"

/* For a new process in the log: drops a reading that is under way, and forgets the peak. */
void reading_reset(void);

/* After an attach: the kernel's high-water mark so far was not reached in the time of this log. */
void reading_forget_high_water(void);

/* Starts a reading or goes on with one. Returns whether it is over: written, or found to be impossible. */
bool reading_step(TimeBudget *budget);

/* Drops a reading that is under way, and makes one in a single step. */
void reading_take_whole(bool is_last);

/* Writes a reading of the totals alone, as of the last step, while the one that is under way goes on. */
void reading_write_totals(void);

/* The same, as of now, and with an allocator's statement. */
void reading_write_statement(const HeapSpace *space);

void reading_free(void);

/* In a child that was forked during a step: forgets the memory that the step may have been moving. */
void reading_forget_memory(void);
