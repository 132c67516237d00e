/*
 * The log's time in place of the real one. The player defines the C library's clocks and condition variables,
 * so an allocator sees each pause of the program at its full length, and its background threads wake when
 * they would have, although nothing sleeps.
 */
#pragma once

#include <stdint.h>

/* Moves on to a time since the start of the process, and lets the threads that are due by then work. */
void clock_advance(uint64_t time_ns);
