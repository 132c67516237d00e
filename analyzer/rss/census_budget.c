/* A census that is likely to matter may run the budget into debt. */
#include "analyzer/rss/census_budget.h"

enum {
    BUDGET_PER_READING = 8000,
    CALLS_PER_BUDGET_UNIT = 16,
    PETTY_COST = 400000,
    /* By how many censuses it may be exceeded, for each reason to take one. */
    SURPRISE_EXCESS = 2,
    FALL_EXCESS = 3,
    SETTLED_EXCESS = 7,
    AGE_PER_GRANT = 4,
};

/* Whether the budget would be exceeded by at most that many of the costliest censuses. */
static bool may_exceed(const CensusBudget *budget, uint64_t cost, int64_t censuses)
{
    int64_t greatest_cost = (int64_t)MAX(MAX(cost, budget->greatest_cost), PETTY_COST);
    return budget->credit - (int64_t)cost >= -censuses * greatest_cost;
}

CensusTime census_budget_plan(CensusBudget *budget, uint64_t cost, const RssPoint *point,
                              const RssPoint *before, uint64_t counted_live_bytes, bool is_as_expected)
{
    uint64_t new_calls = amount_less(point->calls, before ? before->calls : 0);
    budget->credit += BUDGET_PER_READING + (int64_t)(new_calls / CALLS_PER_BUDGET_UNIT);
    /* Halfway through a run of frees the pages tell nothing, but the state that it leaves does. */
    bool is_falling = before && point->live_bytes + point->live_bytes / FALL_SHARE < before->live_bytes &&
                      point->live_bytes > counted_live_bytes / 8 &&
                      amount_less(point->time_ns, point->low_ns) < (point->time_ns - before->time_ns) / 2;
    /* Censuses of a heap that has grown fourfold each time cost a third of the last, all told. */
    bool has_outgrown = cost / 4 >= budget->greatest_cost;
    /* A heap that changes can use up the budget, yet the state that it settles in is what gets judged. */
    bool has_settled = before &&
                       amount_less(before->live_blocks, point->live_blocks) <= point->live_blocks / 1024 &&
                       amount_less(point->rss_bytes, before->rss_bytes) <= point->rss_bytes / 1024;
    bool is_exploring =
        !is_as_expected && may_exceed(budget, cost, has_settled ? SETTLED_EXCESS : SURPRISE_EXCESS);
    if (budget->credit >= (int64_t)cost || (!is_falling && (has_outgrown || is_exploring)))
        return CENSUS_NOW;
    return is_falling ? CENSUS_NEVER : CENSUS_BEFORE_FALL;
}

/*
 * Any fall may be the teardown, since a log is also read before its end is known. So however deep the debt,
 * one is granted a census each time the process's age has grown by a share.
 */
bool census_budget_grant_last(CensusBudget *budget, uint64_t cost, uint64_t age_ns)
{
    if (may_exceed(budget, cost, FALL_EXCESS))
        return true;
    if (age_ns < budget->granted_age_ns + budget->granted_age_ns / AGE_PER_GRANT)
        return false;
    budget->granted_age_ns = age_ns;
    return true;
}

void census_budget_pay(CensusBudget *budget, uint64_t cost)
{
    budget->greatest_cost = MAX(budget->greatest_cost, cost);
    budget->credit -= (int64_t)cost;
}
