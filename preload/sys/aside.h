/*
 * Opens files out of the sight of the program's other threads. A descriptor of ours, however brief, takes the
 * number that their next open should get, and their dup2 can land on it just before we close it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Runs `work` and waits for it. If the process has other threads, it runs in a passing thread that has no
 * descriptors, not even standard error, and is told so. Returns the CPU time that this thread took, or 0.
 * Call it inside deep_run().
 */
uint64_t aside_run(void (*work)(void *argument, bool is_aside), void *argument);
