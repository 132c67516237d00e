/* The report as JSON; docs/report.md lists its fields. */
#pragma once

#include "analyzer/profile/ranking.h"

#include <stdio.h>

/* The profile needs inclusive figures. */
void report_print_json(FILE *stream, const Profile *profile, Ranking ranking);
