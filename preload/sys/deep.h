/*
 * Runs slow work on a private stack, with signals blocked and errno kept. The program's stack may be tiny,
 * and a handler must neither run on our stack nor interrupt the holder of a lock.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { DEEP_SCRATCH_BYTES = 5 << 20, DEEP_KEPT_BYTES = 3 << 20 };

/* Returns false, without running the work, if there is no memory for it. Calls may nest. */
bool deep_run(void (*work)(void *), void *argument);

bool deep_is_running(void);

/* For the current work alone; it holds whatever its last user left. */
void *deep_scratch(void);

/* The encoder's memory, which starts zeroed and is kept from one flush to the next. */
void *deep_kept(void);

/* In a forked child: takes back what the parent's other threads were using. */
void deep_after_fork(void);

/* Gives back the memory of the workspaces that are not in use. */
void deep_release(void);
