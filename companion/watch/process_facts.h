/* What /proc says of who a process is. Only the last two functions take the lock on its memory. */
#pragma once

#include "analyzer/base/process_stat.h"

#include <glib.h>

/* When it started, on the monotonic clock; never later than the truth. */
uint64_t process_stat_start_ns(const ProcessStat *stat);

/* Its pid in its own namespace, which is the one that it logs. */
uint32_t process_own_pid(pid_t pid);

/* A path under which we reach what it knows as the absolute `path`. */
char *process_path(pid_t pid, const char *path);

/* Whether both lead to one file, as such a path and our own do unless it is in a container. */
bool paths_are_same_file(const char *path, const char *other_path);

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
