/* What the two rules for memory outside the heap share. */
#pragma once

#include "analyzer/diagnose/trend.h"

/* `bytes` is the whole that the trend is of, or a part of. */
Urgency non_heap_urgency(const Evidence *evidence, const Trend *trend, uint64_t bytes);

/* "12 MiB of 14 MiB resident is WHAT, not the heap." */
char *non_heap_summarise(const Evidence *evidence, uint64_t bytes, const char *what);
