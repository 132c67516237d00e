/* Reads /proc/thread-self/status. */
#include "preload/sys/status_file.h"

#include "preload/sys/proc_file.h"

static bool read_line(const char *line, void *context)
{
    StatusFile *status = context;
    uint64_t seccomp_mode = 0;
    proc_file_figure(line, "VmRSS:", &status->rss_bytes);
    proc_file_figure(line, "Threads:", &status->thread_count);
    status->has_anonymous |= proc_file_figure(line, "RssAnon:", &status->anonymous_bytes);
    status->has_high_water |= proc_file_figure(line, "VmHWM:", &status->high_water_bytes);
    status->has_shared |= proc_file_figure(line, "RssShmem:", &status->shared_bytes);
    status->has_locked |= proc_file_figure(line, "VmLck:", &status->locked_bytes);
    status->has_swapped |= proc_file_figure(line, "VmSwap:", &status->swapped_bytes);
    status->is_filtered |= proc_file_figure(line, "Seccomp:", &seccomp_mode) && seccomp_mode;
    return true;
}

bool status_file_read(StatusFile *status)
{
    *status = (StatusFile){0};
    return proc_file_read("/proc/thread-self/status", read_line, status) && status->rss_bytes;
}
