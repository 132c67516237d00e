/* Holds all threads of a process at once. If this command dies meanwhile, the kernel lets them go. */
#pragma once

#include "companion/attach/target.h"
#include "companion/attach/tracee.h"

/*
 * Stops every thread, and calls `work` with them (Tracee). It lets them run and tries again, for about two
 * seconds, if `work` returns false, or if a stop would cut a thread's system call short.
 */
bool standstill_run(const Target *target, bool (*work)(const GArray *threads, void *context), void *context);
