/* Decides when a census is worth its cost. Costs are those of page_census_cost(). */
#pragma once

#include "analyzer/rss/rss_point.h"

/* A fall of the live bytes by one part in this many may be the start of teardown. */
enum { FALL_SHARE = 64 };

/* Readings and calls add to it. It starts as all zeroes. */
typedef struct {
    int64_t credit;
    uint64_t greatest_cost;
    uint64_t granted_age_ns;
} CensusBudget;

typedef enum { CENSUS_NOW, CENSUS_BEFORE_FALL, CENSUS_NEVER } CensusTime;

/*
 * Adds what a new point has earned, and says when to take its census. `before` is the point before it, or
 * NULL. `counted_live_bytes` were live at the last census.
 */
CensusTime census_budget_plan(CensusBudget *budget, uint64_t cost, const RssPoint *point,
                              const RssPoint *before, uint64_t counted_live_bytes, bool is_as_expected);

/* Whether to take a census that may be the process's last. */
bool census_budget_grant_last(CensusBudget *budget, uint64_t cost, uint64_t age_ns);

void census_budget_pay(CensusBudget *budget, uint64_t cost);
