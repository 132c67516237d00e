/*
 * Follows a process's RSS from outside. The recorder takes readings only inside a call, so it misses the
 * growth of a program that touches memory it already has and is then killed.
 */
#pragma once

#include "analyzer/log/log_finish.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Fails for a process that has ended, or if /proc is not mounted. */
bool rss_read(pid_t pid, OutsideReading *reading);

/*
 * Adds a reading to `readings` (OutsideReading, oldest first), which it thins to stay within a fixed length.
 * Returns the nanoseconds to wait before the next: longer as the run goes on.
 */
uint64_t rss_watch_step(pid_t pid, GArray *readings);
