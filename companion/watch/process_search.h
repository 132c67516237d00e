/*
 * Finds the processes that belong to a run, among those that have started on the machine since it began. We
 * are no subreaper and trace nothing, so one that lives only between two searches is never seen.
 */
#pragma once

#include "companion/watch/process_facts.h"

typedef struct {
    bool (*is_member)(pid_t pid, void *context);
    /*
     * For an orphan, whose parent does not tell. It is asked again for some time, and `is_new` for a while.
     * It may be NULL.
     */
    bool (*claims_orphan)(pid_t pid, const ProcessStat *stat, bool is_new, void *context);
    void (*add)(pid_t pid, const ProcessStat *stat, void *context); /* parents come before their children */
    void *context;
} SearchClient;

typedef struct ProcessSearch ProcessSearch;

/* `first_pid` is our child, the first process of the run. With 0, processes of any age may belong. */
ProcessSearch *process_search_new(pid_t first_pid, SearchClient client);
void process_search_free(ProcessSearch *search);

/* Of a crowd it adds only some, the largest first. */
void process_search_run(ProcessSearch *search);
