/* Stops threads one after another until no other is left. */
#include "companion/attach/standstill.h"

#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    PATIENCE_US = 2000000,
    STOP_PATIENCE_US = 500000,
    LATE_STOP_PATIENCE_US = 30000000,
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 50000,
};

/* A call that moves bytes would return those so far. */
static bool would_be_cut_short(pid_t tid)
{
    g_autofree char *activity = process_text(tid, "syscall");
    if (!activity || !g_ascii_isdigit(*activity))
        return false;
    SystemCall call = system_call_parse(activity);
    switch (call.number) {
    case SYS_recvfrom:
        return call.arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return call.arguments[2] & MSG_WAITALL;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_vmsplice:
    case SYS_close:
        return true;
    default:
        return false;
    }
}

/* Returns the thread that stands in the way, or 0. `seen` is the set of those that are held or have ended. */
static pid_t hold_new_threads(const Target *target, GHashTable *seen, GArray *held)
{
    g_autoptr(GArray) threads = process_threads(target->pid);
    for (guint i = 0; i < threads->len; i++)
        if (would_be_cut_short(g_array_index(threads, pid_t, i)) &&
            !g_hash_table_contains(seen, GINT_TO_POINTER(g_array_index(threads, pid_t, i))))
            return g_array_index(threads, pid_t, i);
    for (guint i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        Tracee tracee;
        if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)))
            continue;
        if (tracee_hold(&tracee, tid, g_get_monotonic_time() + STOP_PATIENCE_US) == TRACEE_HELD)
            g_array_append_val(held, tracee);
        else if (process_thread_lives(tid))
            return tid;
    }
    return 0;
}

static bool try_once(const Target *target, bool (*work)(const GArray *, void *), void *context)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(Tracee));
    pid_t obstacle = 0;
    guint seen_count = 0;
    /* One that was not yet held may have started another. */
    do {
        seen_count = g_hash_table_size(seen);
        obstacle = hold_new_threads(target, seen, held);
    } while (!obstacle && g_hash_table_size(seen) > seen_count);
    bool is_done = !obstacle && target_is_alive(target) && work(held, context);
    for (guint i = 0; i < held->len; i++)
        tracee_release(&g_array_index(held, Tracee, i));
    if (obstacle)
        tracee_release_late(obstacle, g_get_monotonic_time() + LATE_STOP_PATIENCE_US);
    return is_done;
}

bool standstill_run(const Target *target, bool (*work)(const GArray *threads, void *context), void *context)
{
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    for (gulong pause_us = FIRST_PAUSE_US; target_is_alive(target) && g_get_monotonic_time() < deadline_us;
         pause_us = MIN(pause_us * 3 / 2, LONGEST_PAUSE_US)) {
        if (try_once(target, work, context))
            return true;
        g_usleep(pause_us);
    }
    return false;
}
