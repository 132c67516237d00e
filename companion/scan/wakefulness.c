/* Looks at the states of a process's threads. */
#include "companion/scan/wakefulness.h"

#include "companion/watch/cpu_budget.h"
#include "companion/watch/process_facts.h"

enum {
    LEAST_GAPS = 3,
    LEAST_ASLEEP_MS = 50, /* less may be part of starting up */
    MOST_LOOKED_THREADS = 64,
};

static bool is_awake(pid_t tid)
{
    ProcessStat stat;
    return process_stat_read(tid, &stat) && stat.is_awake;
}

static pid_t find_awake_thread(pid_t pid, pid_t likely_tid)
{
    if (is_awake(likely_tid))
        return likely_tid;
    g_autoptr(GArray) tids = process_threads(pid);
    for (guint i = 0; i < MIN(tids->len, MOST_LOOKED_THREADS); i++)
        if (is_awake(g_array_index(tids, pid_t, i)))
            return g_array_index(tids, pid_t, i);
    return 0;
}

void wakefulness_look(Wakefulness *wakefulness, pid_t pid, uint64_t age_ns)
{
    if (wakefulness->asleep_ns > MAX(LEAST_ASLEEP_MS * MS_NS, wakefulness->awake_ns))
        return;
    pid_t tid = find_awake_thread(pid, wakefulness->awake_tid ?: pid);
    if (tid && wakefulness->awake_tid) {
        wakefulness->awake_ns += age_ns - wakefulness->looked_ns;
        wakefulness->gap_count++;
    } else if (wakefulness->looked_ns) {
        wakefulness->asleep_ns += age_ns - wakefulness->looked_ns;
    }
    wakefulness->awake_tid = tid;
    wakefulness->looked_ns = age_ns;
}

uint32_t wakefulness_awake_ms(const Wakefulness *wakefulness)
{
    return wakefulness->gap_count >= LEAST_GAPS ? (uint32_t)MIN(wakefulness->awake_ns / MS_NS, UINT32_MAX)
                                                : 0;
}
