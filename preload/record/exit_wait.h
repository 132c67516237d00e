/* Waits at exit while the companion reads the heap. Call it inside deep_run(), with the lanes halted. */
#pragma once

#include "preload/unwind/walker.h"

/* `frame` has saved all of the thread's registers. Returns at once if no companion scans this run. */
void exit_wait_for_scan(Registers frame);
