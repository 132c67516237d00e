/* Keeps a reader a little behind the recorder's readings, and compares what it assumed with the log. */
#include "analyzer/load/head_start.h"

/* Each keeps its heap until the run has ended. A short process is soon read then. */
enum { ANY_PROCESSES = 8, MOST_PROCESSES = 64, LONG_PROCESS_EVENTS = 64 << 10 };

enum { AGE_PER_LAG = 16, LONGEST_LAG_NS = 2000000000 };

/* A bounded log is soon read at the end, and would be folded away under its reader. */
bool head_start_is_due(const LogInfo *log, const LogProcess *process, unsigned other_count)
{
    return !log->is_buffered && !log->summary.keep_bytes && !log->is_damaged && process->pid &&
           process->own_reading_ns &&
           other_count < (process->event_count >= LONG_PROCESS_EVENTS ? MOST_PROCESSES : ANY_PROCESSES);
}

/* All that pass_new() and the reader take from the index, and that a later chunk can change. */
static uint64_t traits_of(const LogInfo *log)
{
    bool has_linked_malloc = false;
    for (guint i = 0; i < log->linked->len; i++) {
        const LogLinked *linked = &g_array_index(log->linked, LogLinked, i);
        has_linked_malloc |= linked->state == LINKED_RECORDED && linked->serves_malloc;
    }
    const bool flags[] = {log->was_paused, log->is_cut, log->is_attached, log->is_damaged, has_linked_malloc};
    uint64_t traits = g_str_hash(log->allocator);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        traits = traits << 1 | flags[i];
    return traits;
}

HeadStart head_start_make(const LogInfo *log, const LogProcess *process)
{
    return (HeadStart){process->start_ns, .traits = traits_of(log)};
}

/*
 * A thread that loses its core may write an event long after its date. The longer a process has run, the more
 * it would cost to start again, and the less a lag matters.
 */
void head_start_extend(HeadStart *start, const LogProcess *process, bool has_threads)
{
    uint64_t lag_ns =
        has_threads ? MIN(amount_less(start->known_ns, start->start_ns) / AGE_PER_LAG, LONGEST_LAG_NS) : 0;
    gint64 now_us = g_get_monotonic_time();
    if (process->end == LOG_END_NONE && (uint64_t)(now_us - start->known_us) * 1000 < lag_ns)
        return;
    start->goal_ns = process->end == LOG_END_NONE ? start->known_ns : process->own_reading_ns;
    start->known_ns = process->own_reading_ns;
    start->known_us = now_us;
}

/* The reader gives a late event the time that it has reached. Others of that time come before the reading. */
bool head_start_note(HeadStart *start, const Batch *batch)
{
    if (batch->kind == BATCH_READING && !batch->reading.is_from_outside && batch->time_ns >= start->goal_ns &&
        !head_start_is_at_goal(start))
        start->stop_ns = batch->time_ns;
    return batch->kind == BATCH_READING || batch->kind == BATCH_FORKS || batch->time_ns != start->stop_ns ||
           !start->stop_ns;
}

bool head_start_holds(const HeadStart *start, const LogInfo *log, const LogProcess *process)
{
    return start->start_ns == process->start_ns && start->traits == traits_of(log) &&
           !process->has_late_reading;
}
