/* Parses /proc/PID/stat. */
#include "analyzer/base/process_stat.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

/* Numbered as in proc(5). */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_USER_TICKS = 14,
    FIELD_SYSTEM_TICKS,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_SIZE,
    FIELD_RSS,
    FIELD_CODE = 26,
    FIELD_STACK = 28,
    FIELD_EXIT_CODE = 52,
};

enum { FLAG_FORKED_WITHOUT_EXEC = 0x40 };

static void parse_fields(const char *after_name, ProcessStat *stat)
{
    uint64_t fields[FIELD_EXIT_CODE + 1] = {0};
    const char *cursor = after_name;
    for (int field = FIELD_STATE; field <= FIELD_EXIT_CODE && (cursor = strchr(cursor, ' ')); field++)
        fields[field] = strtoull(++cursor, NULL, 10);
    stat->parent_pid = (pid_t)fields[FIELD_PARENT];
    stat->start_ticks = fields[FIELD_START];
    stat->fault_count = fields[FIELD_MINOR_FAULTS] + fields[FIELD_MAJOR_FAULTS];
    stat->cpu_ticks = fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS];
    stat->size_bytes = fields[FIELD_SIZE];
    stat->rss_pages = fields[FIELD_RSS];
    /* Halfway through an exec there is a stack, which will yet move, but no code. */
    if (fields[FIELD_CODE] && fields[FIELD_STACK]) {
        stat->code_address = fields[FIELD_CODE];
        stat->stack_address = fields[FIELD_STACK];
    }
    stat->wait_status = (int)fields[FIELD_EXIT_CODE];
    stat->is_awake = g_str_has_prefix(after_name, " R") || g_str_has_prefix(after_name, " D");
    stat->is_zombie = g_str_has_prefix(after_name, " Z") && fields[FIELD_THREADS] <= 1;
    stat->is_fork = fields[FIELD_FLAGS] & FLAG_FORKED_WITHOUT_EXEC;
}

bool process_stat_read(pid_t pid, ProcessStat *stat)
{
    char text[2048];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(length, 0)] = '\0';
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name || !name_end || name_end < name)
        return false;
    *stat = (ProcessStat){0};
    g_strlcpy(stat->name, name + 1, MIN(sizeof stat->name, (size_t)(name_end - name)));
    parse_fields(name_end + 1, stat);
    return true;
}
