/* Sentences on the run as a whole, and on how well it was watched. */
#pragma once

#include "analyzer/profile/profile.h"

/* What the processes took together, or NULL if that is unknown or if one process took nearly all. */
char *run_notes_total(const Profile *profile);

/* Adds the sentences on the control group and on stale readings that apply. The caller frees them. */
void run_notes_list(const Profile *profile, GPtrArray *sentences);
