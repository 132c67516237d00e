/* The tracer: it stops the threads, waits to be told, and lets them go. */
#include "companion/scan/thread_hold.h"

#include "analyzer/base/proc_file.h"
#include "companion/watch/process_facts.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 50, STOP_US = 1000000, EXIT_US = 100000 };

struct ThreadHold {
    pid_t pid; /* 0 to hold only `tid` */
    pid_t tid;
    GArray *tracees;
    GAsyncQueue *orders; /* these two carry only that it is time */
    GAsyncQueue *reports;
    GThread *tracer;
    bool is_held;
    bool is_exiting;
};

bool thread_hold_is_allowed(void)
{
    ProcFile own;
    proc_file_read(&own, "/proc/self/status");
    int ends[2];
    if (!proc_file_number(&own, "Seccomp", 0) || pipe2(ends, O_CLOEXEC) != 0)
        return !proc_file_number(&own, "Seccomp", 0);
    char word = 0;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        ptrace(PTRACE_SEIZE, 0, NULL, NULL);
        _exit(write(ends[1], &word, 1) != 1);
    }
    close(ends[1]);
    bool has_survived = TEMP_FAILURE_RETRY(read(ends[0], &word, 1)) == 1;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return has_survived;
}

/* Whatever fails, each thread that was asked must be seen to stop, or its wait would end in EINTR. */
static bool stop_all(ThreadHold *hold, const GArray *tids)
{
    bool is_whole = true;
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < tids->len && is_whole; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (tracee_ask_to_stop(tid) == TRACEE_HELD)
            g_array_append_val(asked, tid);
        else
            is_whole = !process_thread_lives(tid);
    }
    gint64 deadline_us = g_get_monotonic_time() + STOP_US;
    for (guint i = 0; i < asked->len; i++) {
        Tracee tracee = {.tid = g_array_index(asked, pid_t, i)};
        bool has_stopped = false;
        while (!(has_stopped = tracee_has_stopped(&tracee)) && process_thread_lives(tracee.tid) &&
               g_get_monotonic_time() < deadline_us)
            g_usleep(POLL_US);
        if (has_stopped)
            g_array_append_val(hold->tracees, tracee);
        is_whole &= has_stopped || !process_thread_lives(tracee.tid);
    }
    return is_whole;
}

/* A thread may start another before it stops. */
static bool stop_others(ThreadHold *hold)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GINT_TO_POINTER(hold->tid));
    for (;;) {
        g_autoptr(GArray) tids = process_threads(hold->pid);
        for (guint i = tids->len; i-- > 0;)
            if (!g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(tids, pid_t, i))))
                g_array_remove_index_fast(tids, i);
        if (!tids->len || !stop_all(hold, tids))
            return !tids->len;
    }
}

static void *trace(void *argument)
{
    ThreadHold *hold = argument;
    g_autoptr(GArray) one = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(pid_t)), hold->tid);
    hold->is_held = hold->pid ? stop_others(hold) : stop_all(hold, one) && hold->tracees->len;
    g_async_queue_push(hold->reports, hold);
    g_async_queue_pop(hold->orders);
    gint64 deadline_us = g_get_monotonic_time() + EXIT_US;
    while (hold->is_exiting && hold->tracees->len && g_get_monotonic_time() < deadline_us &&
           tracee_has_stopped(&g_array_index(hold->tracees, Tracee, 0)))
        g_usleep(POLL_US);
    for (guint i = 0; i < hold->tracees->len; i++)
        tracee_release_with_signal(&g_array_index(hold->tracees, Tracee, i));
    return NULL;
}

static ThreadHold *hold_threads(pid_t pid, pid_t tid)
{
    ThreadHold *hold = g_new(ThreadHold, 1);
    *hold = (ThreadHold){pid, tid, g_array_new(FALSE, FALSE, sizeof(Tracee)), g_async_queue_new(),
                         .reports = g_async_queue_new()};
    hold->tracer = g_thread_try_new("tracer", trace, hold, NULL);
    if (hold->tracer)
        g_async_queue_pop(hold->reports);
    if (hold->is_held)
        return hold;
    thread_hold_release(hold, false);
    return NULL;
}

ThreadHold *thread_hold_one(pid_t tid)
{
    return hold_threads(0, tid);
}

ThreadHold *thread_hold_others(pid_t pid, pid_t spared_tid)
{
    return hold_threads(pid, spared_tid);
}

const GArray *thread_hold_tracees(const ThreadHold *hold)
{
    return hold->tracees;
}

void thread_hold_release(ThreadHold *hold, bool is_exiting)
{
    if (!hold)
        return;
    hold->is_exiting = is_exiting;
    g_async_queue_push(hold->orders, hold);
    if (hold->tracer)
        g_thread_join(hold->tracer);
    g_async_queue_unref(hold->orders);
    g_async_queue_unref(hold->reports);
    g_array_unref(hold->tracees);
    g_free(hold);
}
