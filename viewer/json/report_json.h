/* The report as JSON; docs/report.md lists its fields. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/profile/ranking.h"

#include <stdio.h>

/* The view needs inclusive figures. */
void report_print_json(FILE *stream, const Analysis *analysis, Ranking ranking);
