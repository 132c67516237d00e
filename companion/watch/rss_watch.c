/* Follows a process's RSS through /proc/PID/status. */
#include "companion/watch/rss_watch.h"

#include "analyzer/base/proc_file.h"

#include <time.h>

enum { MAX_READINGS = 4096, SHORTEST_WAIT_NS = 5000000, LONGEST_WAIT_NS = 100000000 };

bool rss_read(pid_t pid, OutsideReading *reading)
{
    /*
     * The time is taken first, so that a reading dated after an exec never describes the program before it.
     */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);

    ProcFile status;
    proc_file_read_status(&status, pid);
    /* gVisor does not give the anonymous part. All of RSS may then be anonymous. */
    uint64_t rss_bytes = proc_file_number(&status, "VmRSS", 0);
    *reading = (OutsideReading){
        .monotonic_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
        .rss_bytes = rss_bytes,
        .anonymous_bytes = proc_file_number(&status, "RssAnon", rss_bytes),
        .peak_rss_bytes = proc_file_number(&status, "VmHWM", 0),
    };
    return reading->rss_bytes > 0;
}

/* Keeps the first reading of each of MAX_READINGS / 2 equal spans of time, and the newest. */
static void thin(GArray *readings)
{
    OutsideReading *all = &g_array_index(readings, OutsideReading, 0);
    guint last = readings->len - 1;
    uint64_t span_ns = (all[last].monotonic_ns - all[0].monotonic_ns) / (MAX_READINGS / 2) + 1;
    guint kept = 1;
    for (guint i = 1; i <= last; i++)
        if (i == last || all[i].monotonic_ns / span_ns != all[kept - 1].monotonic_ns / span_ns)
            all[kept++] = all[i];
    g_array_set_size(readings, kept);
}

uint64_t rss_watch_step(pid_t pid, GArray *readings)
{
    OutsideReading reading;
    if (!rss_read(pid, &reading))
        return LONGEST_WAIT_NS;
    g_array_append_val(readings, reading);
    if (readings->len >= MAX_READINGS)
        thin(readings);
    uint64_t elapsed_ns = reading.monotonic_ns - g_array_index(readings, OutsideReading, 0).monotonic_ns;
    return CLAMP(elapsed_ns / 100, SHORTEST_WAIT_NS, LONGEST_WAIT_NS);
}
