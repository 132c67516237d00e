/* The rules, one for each cause and each in its own file. docs/diagnosis.md states them for users. */
#pragma once

#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/callers.h"
#include "analyzer/diagnose/trend.h"

/* These two need a census: of every block, or of samples and the allocator's statement. */
void fragmentation_find(Evidence *evidence);
void retention_find(Evidence *evidence);

void non_heap_find(Evidence *evidence);
void lineless_find(Evidence *evidence); /* its findings are non-heap too */
void bloat_find(Evidence *evidence);
void runtime_heap_find(Evidence *evidence); /* its findings are leaks */
void leak_find(Evidence *evidence);
void spike_find(Evidence *evidence);
void churn_find(Evidence *evidence);
void plateau_find(Evidence *evidence);

/* These need a scan. They replace a plateau, so they come after that rule. */
void lost_again_find(Evidence *evidence);
void spare_capacity_find(Evidence *evidence);

/* Gives the findings their holders, and a leak the advice that follows from its own. */
void holding_explain(Evidence *evidence);

/* Gives each finding that rests on samples its error, and says it. */
void errors_state(Evidence *evidence);

/* Takes back the findings that are only the cost of a backtrace. */
void backtrace_excuse(Evidence *evidence);

/* This one needs no reading of RSS, and puts its finding before all others. */
void failure_find(const Profile *alone, GArray *findings);
