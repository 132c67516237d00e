/*
 * In a plain log, an idle thread's last events wait in its buffer for as long as it sleeps. A fold must not
 * pass them, so while the log is bounded, the busy threads save them now and then, and note up to when all
 * are saved.
 */
#pragma once

#include <stdint.h>

/* For a thread with a private buffer, inside a hook. It takes under a millisecond. */
void lane_sweep_poll(uint64_t now_ns);

/* For a new log, and in a forked child. */
void lane_sweep_reset(void);
