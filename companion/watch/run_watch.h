/*
 * Reads the processes of a run on a clock, and adds the readings to their logs. The recorder takes its own
 * only inside a call. This takes under 2% of a core however many processes there are, so with many it reads
 * each less often. It never stops a process, and no process waits for it.
 */
#pragma once

#include "companion/watch/packing.h"
#include "companion/watch/roster.h"

typedef struct RunWatch RunWatch;

/* Call it once the first process has exec'd or is attached. It copies the plan, but not the directory. */
RunWatch *run_watch_new(const WatchPlan *plan);

/* After an attach to a further process. */
void run_watch_add_older(RunWatch *watch, pid_t pid);

/* Walks the heaps of the recorded processes at once, whatever that costs. */
void run_watch_read_heaps(RunWatch *watch);

/* Does what is due, for about a millisecond or one deep reading. Returns the time to the next step, in ns. */
uint64_t run_watch_step(RunWatch *watch);

/* For others who work on the same processes and logs, in the same thread. */
const Roster *run_watch_roster(const RunWatch *watch);
LogDirectory *run_watch_logs(const RunWatch *watch);
Packing *run_watch_packing(const RunWatch *watch);

/* Writes what is left to say, and frees the watch. `end` is NULL if the process is not our child. */
void run_watch_finish(RunWatch *watch, const FirstEnd *end);
