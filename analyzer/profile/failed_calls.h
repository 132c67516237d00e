/* The failed calls of a whole profile. */
#pragma once

#include "analyzer/profile/profile.h"

/* A new array of FailedLine, summed over the processes, with the largest request first. */
GArray *failed_calls_by_line(const Profile *profile);

/* "3 allocations failed: the largest, of 64 TiB, at parse.c:12."; NULL if none did. The caller frees it. */
char *failed_calls_sentence(const Profile *profile);
