/* The ways to run another program. */
#pragma once

#include "preload/sys/redirect.h"

enum { EXEC_OPTIONAL_COUNT = 2 };

/*
 * Pairs pidfd_spawn and pidfd_spawnp with their hooks, and returns how many pairs there are: none before
 * glibc 2.39. We cannot export them, because programs test for them with weak symbols. Call it once.
 */
size_t exec_find_optional(Redirection found[EXEC_OPTIONAL_COUNT]);
