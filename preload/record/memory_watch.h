/* Samples the process's memory from inside a hook, as often as a small share of the time allows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void memory_watch_start(uint64_t now_ns);

/* After an attach: the kernel's high-water mark so far was not reached in the time of this log. */
void memory_watch_forget_peak(void);

/* Takes a sample if one is due and no other thread is at it. Returns whether it did. */
bool memory_watch_poll(uint64_t now_ns);

/* Takes a sample now. Call it inside deep_run(), with the other threads out of the hooks. */
void memory_watch_sample(void);
