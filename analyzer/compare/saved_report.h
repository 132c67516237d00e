/* Reads back what `heapprof report --json --top 0` wrote, in this release or an earlier one. */
#pragma once

#include "analyzer/compare/digest.h"

/* Of every JSON output. It rises only when a field goes, or changes its meaning. */
enum { JSON_SCHEMA = 1 };

/* Rises when the same stack may go to another line. A report without it has the first rules. */
enum { JSON_LINE_RULES = 2 };

/* Refuses a later schema, and a report that --top cut short. Fields that it does not know are passed over. */
Digest *saved_report_read(const char *path, GError **error);
