/* What a launcher does to a log once its processes are gone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Figures of /proc/PID/status, as they stand there. */
typedef struct {
    uint64_t monotonic_ns;
    uint64_t rss_bytes;       /* VmRSS */
    uint64_t anonymous_bytes; /* RssAnon */
    uint64_t peak_rss_bytes;  /* VmHWM */
} OutsideReading;

/* How a process ended, as its parent saw it. */
typedef struct {
    uint32_t pid;
    int wait_status;
    uint64_t monotonic_ns;
    uint64_t peak_rss_bytes; /* of its last program image; 0 if unknown */
    const OutsideReading *readings;
    size_t reading_count;
} LogEnding;

/*
 * Trims a log, unless a process still writes to it. If `ending` is not NULL and the log holds that process
 * with no end of its own, adds the end and the readings that are newer than the process's own last one.
 */
bool log_finish(const char *path, const LogEnding *ending, GError **error);
