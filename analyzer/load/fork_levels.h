/* What each process had live over time, for the children that it forked: that much of their heap is no waste.
 */
#pragma once

#include "analyzer/log/log_info.h"
#include "analyzer/rss/rss_point.h"

typedef struct ForkLevels ForkLevels;

ForkLevels *fork_levels_new(void);
void fork_levels_free(ForkLevels *levels);

/* Notes, or notes anew, a process's points. Parents come before their children. */
void fork_levels_note(ForkLevels *levels, const LogInfo *log, const LogProcess *process, uint64_t start_ns,
                      const GPtrArray *points);

/* What the process's ancestors had live when it began, at `start_ns`. Fails if its parent was not noted. */
bool fork_levels_find(const ForkLevels *levels, const LogInfo *log, const LogProcess *process,
                      uint64_t start_ns, uint64_t *live_bytes);
