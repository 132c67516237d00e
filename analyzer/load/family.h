/*
 * Who ran in a run, across its logs. It finds the programs that left no log, and works out what a parent's
 * wait and the companion add to the peak and the end of each.
 */
#pragma once

#include "analyzer/profile/profile.h"

typedef struct Family Family;

/* Borrows `strings`, and keeps paths there. */
Family *family_new(GStringChunk *strings);
void family_free(Family *family);

Family *family_copy(const Family *family);

/* Takes each log once. Only a log that `is_chosen` adds to the list of unfollowed children. */
void family_add_log(Family *family, const LogInfo *log, bool is_chosen);

/* Call it once, after the last log. Returns the UnfollowedChildren, in order of start. */
GArray *family_settle(Family *family);

/* After that: adds to a process what others saw of it. A peak has no time, so it takes no part in a range. */
void family_complete(const Family *family, ProfileProcess *process, bool has_range);

/*
 * The run's figures, for a profile that has its processes. With a range, the total is known only if its peak
 * lies within.
 */
RunMemory family_run_memory(const Family *family, const Profile *profile);
