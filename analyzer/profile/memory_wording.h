/* Sentences on what the parts of RSS do not show, where that is large. Each is NULL, or the caller's. */
#pragma once

#include "analyzer/profile/profile.h"

/* "Of RSS, 120 MiB is shared memory and 34 MiB is locked. Outside it, 9 MiB is in swap." */
char *memory_wording_states(const RssPoint *point);

/* On the process whose pages were copied most. */
char *memory_wording_copies(const Profile *profile);
