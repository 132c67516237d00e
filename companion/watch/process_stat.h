/* What /proc says of who a process is. Only the last two functions take the lock on its memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char name[16];
    pid_t parent_pid;
    uint64_t start_ticks; /* tells it from an earlier process with its pid */
    uint64_t fault_count;
    uint64_t cpu_ticks;
    uint64_t size_bytes; /* of its address space */
    uint64_t rss_pages;
    uint64_t code_address; /* these two change with an exec; both are 0 if they are hidden from us */
    uint64_t stack_address;
    int wait_status; /* of a zombie; 0 if it is hidden */
    bool is_zombie;
    bool is_fork; /* it has not exec'd */
} ProcessStat;

/* Fails if there is no such process. */
bool process_stat_read(pid_t pid, ProcessStat *stat);

/* When it started, on the monotonic clock; never later than the truth. */
uint64_t process_stat_start_ns(const ProcessStat *stat);

/* Its pid in its own namespace, which is the one that it logs. */
uint32_t process_own_pid(pid_t pid);

/* The path of its program, or else its name. */
char *process_program(pid_t pid, const ProcessStat *stat);

/* The ids of its threads (pid_t). */
GArray *process_threads(pid_t pid);

/* False if it has ended, though it may still be listed. */
bool process_thread_lives(pid_t tid);

/* The text of one of a thread's files, or NULL. */
char *process_text(pid_t tid, const char *name);

/* Whether the environment that it started with has a variable that starts with `prefix` and holds `part`. */
bool process_has_variable(pid_t pid, const char *prefix, const char *part);

/* Its list of mappings, or NULL if we may not read it. */
char *process_mappings(pid_t pid);
