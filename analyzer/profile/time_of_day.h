/* A long run's times as a clock shows them, to set beside an alert or another log. */
#pragma once

#include "analyzer/profile/profile.h"

/* When the run began, in UTC by ISO 8601; NULL if unknown, or for several runs. The caller frees it. */
char *time_of_day_start(const Profile *profile);

/* "2026-03-01 09:30:00 to 11:02:45 CET", of the range, to be freed. NULL for a short run, and as above. */
char *time_of_day_span(const Profile *profile);

typedef struct {
    char text[64];
} MomentLabel;

/* Of the lead's run: "35 ms" or, if it is long, "1.5 h (11:02:45)", with the day if it spans several. */
MomentLabel time_of_day_moment(const Profile *profile, uint64_t time_ns);
