/* Runs the rounds on a thread, which waits between them for a new list of logs. */
#include "companion/watch/log_chore.h"

struct LogChore {
    const char *name;
    ChoreRound round;
    void *context;
    GThread *thread; /* NULL until there is a log, and while no thread is to be had */
    GAsyncQueue *news;
    gint is_stopping;
};

static void *work(void *data)
{
    LogChore *chore = data;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (gint64 due_us = 0; !g_atomic_int_get(&chore->is_stopping);) {
        GPtrArray *news =
            g_async_queue_timeout_pop(chore->news, (guint64)MAX(due_us - g_get_monotonic_time(), 0));
        if (news) {
            due_us = news->len > paths->len ? 0 : due_us;
            g_ptr_array_unref(paths);
            paths = news;
        } else {
            gint64 rest_us = chore->round(chore->context, paths, &chore->is_stopping);
            due_us = g_get_monotonic_time() + rest_us;
        }
    }
    return NULL;
}

LogChore *log_chore_new(const char *name, ChoreRound round, void *context)
{
    LogChore *chore = g_new(LogChore, 1);
    *chore =
        (LogChore){name, round, context, .news = g_async_queue_new_full((GDestroyNotify)g_ptr_array_unref)};
    return chore;
}

void log_chore_set_logs(LogChore *chore, GPtrArray *paths)
{
    bool is_needed = !chore->thread && paths->len;
    for (GPtrArray *unread; (unread = g_async_queue_try_pop(chore->news));)
        g_ptr_array_unref(unread);
    g_async_queue_push(chore->news, paths);
    if (is_needed)
        chore->thread = g_thread_try_new(chore->name, work, chore, NULL);
}

void log_chore_free(LogChore *chore)
{
    g_atomic_int_set(&chore->is_stopping, true);
    log_chore_set_logs(chore, g_ptr_array_new());
    if (chore->thread)
        g_thread_join(chore->thread);
    g_async_queue_unref(chore->news);
    g_free(chore);
}
