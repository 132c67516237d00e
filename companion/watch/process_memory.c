/* Makes a reading of another process. */
#include "companion/watch/process_memory.h"

#include "analyzer/base/proc_file.h"
#include "preload/format/layout.h"

#include <time.h>

bool process_memory_read(pid_t pid, ReadDepth depth, ProcessMemory *memory)
{
    (void)depth;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);

    ProcFile status;
    proc_file_read_status(&status, pid);
    *memory = (ProcessMemory){
        .monotonic_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
        .rss_bytes = proc_file_number(&status, "VmRSS", 0),
        .peak_rss_bytes = proc_file_number(&status, "VmHWM", 0),
    };
    if (!memory->rss_bytes)
        return false;
    /* gVisor does not give the anonymous part. All of RSS may then be anonymous. */
    ReadingPayload payload = {
        .rss_bytes = memory->rss_bytes,
        .anonymous_bytes = proc_file_number(&status, "RssAnon", memory->rss_bytes),
        .peak_rss_bytes = memory->peak_rss_bytes,
        .flags = READING_FROM_OUTSIDE,
    };
    memory->payload = g_byte_array_append(g_byte_array_new(), (const guint8 *)&payload, sizeof payload);
    return true;
}
