/* Looks at each log in turn, and says once why any is not held to its bound. */
#include "companion/watch/keeper.h"

#include "analyzer/fold/bound.h"
#include "analyzer/log/log_set.h"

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
    GThread *thread; /* NULL if there was none to be had */
    GAsyncQueue *news;
    gint is_stopping;
    bool has_remarked;
};

/* Returns whether all is well. */
static bool look_at(Keeper *keeper, const char *path, bool is_last)
{
    BoundPlan plan = {path, keeper->run_id, keeper->plan.keep_bytes, is_last,
                      is_last ? NULL : &keeper->is_stopping};
    bool has_failed = false;
    g_autofree char *trouble = bound_log(&plan, &has_failed);
    if (trouble && !keeper->has_remarked && keeper->plan.remark)
        keeper->plan.remark("%s", trouble);
    keeper->has_remarked |= trouble != NULL;
    return !has_failed;
}

static void *work(void *data)
{
    Keeper *keeper = data;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    gint64 round_us = (gint64)MIN((keeper->plan.keep_bytes >> 20) * ROUND_US_PER_MIB, LONGEST_ROUND_US);
    for (gint64 due_us = 0; !g_atomic_int_get(&keeper->is_stopping);) {
        GPtrArray *news =
            g_async_queue_timeout_pop(keeper->news, (guint64)MAX(due_us - g_get_monotonic_time(), 0));
        if (news) {
            due_us = paths->len ? due_us : 0;
            g_ptr_array_unref(paths);
            paths = news;
            continue;
        }
        due_us = g_get_monotonic_time() + MAX(round_us, (gint64)paths->len * ROUND_US_PER_LOG);
        for (guint i = 0; i < paths->len; i++)
            if (!look_at(keeper, paths->pdata[i], false))
                due_us = g_get_monotonic_time() + RETRY_US;
    }
    return NULL;
}

Keeper *keeper_start(const KeepPlan *plan, const char *directory, uint64_t run_id)
{
    if (!plan->keep_bytes)
        return NULL;
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){*plan, g_strdup(directory), run_id,
                       .news = g_async_queue_new_full((GDestroyNotify)g_ptr_array_unref)};
    g_autoptr(GError) error = NULL;
    keeper->thread = g_thread_try_new("keeper", work, keeper, &error);
    if (error && plan->remark)
        plan->remark("the logs are held to --keep only at the end: %s", error->message);
    return keeper;
}

void keeper_set_logs(Keeper *keeper, GPtrArray *paths)
{
    for (GPtrArray *unread; (unread = g_async_queue_try_pop(keeper->news));)
        g_ptr_array_unref(unread);
    g_async_queue_push(keeper->news, paths);
}

void keeper_finish(Keeper *keeper)
{
    if (!keeper)
        return;
    g_atomic_int_set(&keeper->is_stopping, true);
    keeper_set_logs(keeper, g_ptr_array_new());
    if (keeper->thread)
        g_thread_join(keeper->thread);
    g_autoptr(LogSet) logs = log_set_of_run(keeper->directory, keeper->run_id);
    for (guint i = 0; logs && i < logs->entries->len; i++)
        look_at(keeper, g_array_index(logs->entries, LogEntry, i).path, true);
    g_async_queue_unref(keeper->news);
    g_free(keeper->directory);
    g_free(keeper);
}
