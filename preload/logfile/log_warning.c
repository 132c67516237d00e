/* Words the warnings about the log. */
#include "preload/logfile/log_warning.h"

#include "preload/logfile/log_path.h"
#include "preload/sys/settings.h"
#include "preload/sys/warn.h"

#include <string.h>

static const char *const stop_texts[] = {
    [LOG_STOP_MAX_SIZE] = ("it has reached HEAPPROF_MAX_SIZE; raise that, or keep the newest events with "
                           "'heapprof record --keep SIZE'"),
    [LOG_STOP_FILE_SIZE_LIMIT] = "it has reached the file size limit; raise 'ulimit -f' to record more",
    [LOG_STOP_DISK_FULL] = "the disk is full; free some space or set HEAPPROF_DIR",
    [LOG_STOP_NO_MEMORY] = "there is no memory for the recorder; see 'ulimit -v'",
    [LOG_STOP_FILE_LOST] = "it can no longer be opened; leave it in place while the program runs",
    [LOG_STOP_TOO_MANY_THREADS] = "more than 32,768 threads are alive at once",
    [LOG_STOP_SANDBOX] = "its seccomp sandbox forbids what the recorder needs; run it without the sandbox",
    [LOG_STOP_MEMORY_LIMIT] =
        "tmpfs counts against the program's memory limit; set HEAPPROF_DIR to a directory on disk",
};

void log_warning_not_created(int cause, bool is_for_memory_limit)
{
    char buffer[WARN_LINE_BYTES];
    Text line = warn_begin(buffer);
    text_add(&line, "the program runs unrecorded: cannot create a log in ");
    text_add_quoted(&line, settings.directory);
    text_add(&line, ": ");
    if (is_for_memory_limit) {
        text_add(&line, stop_texts[LOG_STOP_MEMORY_LIMIT]);
    } else {
        text_add(&line, strerrordesc_np(cause) ? strerrordesc_np(cause) : "Unknown error");
        text_add(&line, "; set HEAPPROF_DIR to a directory that can take one");
    }
    warn_send(&line);
}

void log_warning_stopped(LogStop reason)
{
    char buffer[WARN_LINE_BYTES];
    Text line = warn_begin(buffer);
    text_add(&line, "the program runs on, but ");
    text_add_quoted(&line, log_path());
    text_add(&line, " stops here: ");
    text_add(&line, stop_texts[reason]);
    warn_send(&line);
}

void log_warning_in_memory(void)
{
    char buffer[WARN_LINE_BYTES];
    Text line = warn_begin(buffer);
    text_add_quoted(&line, log_path());
    text_add(&line, " has passed ");
    text_add_number(&line, LOG_IN_MEMORY_WARNING_BYTES >> 20, 10, 1);
    text_add(&line, " MiB on tmpfs, where it takes memory; set HEAPPROF_DIR to a directory on disk");
    warn_send(&line);
}
