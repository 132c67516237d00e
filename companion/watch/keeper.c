/* Looks at each log in turn, and says once why any is not held to its bound. */
#include "companion/watch/keeper.h"

#include "analyzer/fold/bound.h"
#include "analyzer/log/log_set.h"
#include "companion/watch/log_chore.h"

enum {
    /*
     * A busy thread writes about 1 MiB in that time. Looks get rarer with a larger bound, and with many logs.
     */
    ROUND_US_PER_MIB = 5000,
    LONGEST_ROUND_US = 500000,
    ROUND_US_PER_LOG = 2000,
    /* After trouble, such as a full disk. */
    RETRY_US = 1000000,
};

struct Keeper {
    KeepPlan plan;
    char *directory;
    uint64_t run_id;
    LogChore *chore;
    bool has_remarked;
};

/* Returns whether all is well. The last look has nothing that stops it. */
static bool look_at(Keeper *keeper, const char *path, const gint *is_stopping)
{
    BoundPlan plan = {path, keeper->run_id, keeper->plan.keep_bytes, !is_stopping, is_stopping};
    bool has_failed = false;
    g_autofree char *trouble = bound_log(&plan, &has_failed);
    if (trouble && !keeper->has_remarked && keeper->plan.remark)
        keeper->plan.remark("%s", trouble);
    keeper->has_remarked |= trouble != NULL;
    return !has_failed;
}

static gint64 do_round(void *context, const GPtrArray *paths, const gint *is_stopping)
{
    Keeper *keeper = context;
    gint64 rest_us = (gint64)MIN((keeper->plan.keep_bytes >> 20) * ROUND_US_PER_MIB, LONGEST_ROUND_US);
    for (guint i = 0; i < paths->len; i++)
        rest_us = look_at(keeper, paths->pdata[i], is_stopping) ? rest_us : RETRY_US;
    return MAX(rest_us, (gint64)paths->len * ROUND_US_PER_LOG);
}

Keeper *keeper_start(const KeepPlan *plan, const char *directory, uint64_t run_id)
{
    if (!plan->keep_bytes)
        return NULL;
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){*plan, g_strdup(directory), run_id, log_chore_new("keeper", do_round, keeper), false};
    return keeper;
}

void keeper_set_logs(Keeper *keeper, GPtrArray *paths)
{
    log_chore_set_logs(keeper->chore, paths);
}

void keeper_stop(Keeper *keeper)
{
    if (keeper)
        log_chore_free(keeper->chore);
}

void keeper_finish(Keeper *keeper)
{
    if (!keeper)
        return;
    g_autoptr(LogSet) logs = log_set_of_run(keeper->directory, keeper->run_id);
    for (guint i = 0; logs && i < logs->entries->len; i++)
        look_at(keeper, g_array_index(logs->entries, LogEntry, i).path, NULL);
    g_free(keeper->directory);
    g_free(keeper);
}
