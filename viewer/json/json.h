/* The report as JSON; docs/report.md lists its fields. */
#pragma once

#include "analyzer/profile/ranking.h"

#include <stdio.h>

/* Rises only when a field goes, or changes its meaning. */
enum { JSON_SCHEMA = 1 };

/* The profile needs inclusive figures. Arrays are written one element at a time, each on a line. */
void json_report_print(FILE *stream, const Profile *profile, Ranking ranking);

/* Any bytes as a JSON string. */
void json_text_print(FILE *stream, const char *text);
