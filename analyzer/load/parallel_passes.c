/* Chooses the processes that are worth a thread, and does a thread's work. */
#include "analyzer/load/parallel_passes.h"

enum {
    LEAST_EVENTS = 256 << 10,
    /* With more new stacks, as in a compiler, threads mostly wait for their turn, and only cost memory. */
    LEAST_EVENTS_PER_STACK = 64,
    /* A heap takes us at most about as much memory as it took its process. */
    MOST_FURTHER_RSS_BYTES = 1 << 30,
    LEAST_SHARE = 8, /* of the first one's events: a shorter process would leave its thread idle */
    STEP_US = 5000,
};

/* A fork finds what it has inherited through its parent's pass, so that must be over. */
bool parallel_passes_offer(ParallelPasses *passes, OpenProcess *process)
{
    const LogSummary *summary = &log_file_info(process->log->file)->summary;
    const LogProcess *logged = open_log_process(process->log, process->index);
    uint64_t rss_bytes = passes->count ? logged->kernel_peak_bytes : 0;
    if (process->is_taken ||
        logged->event_count < MAX(LEAST_EVENTS, passes->first_event_count / LEAST_SHARE) ||
        logged->stack_count > logged->event_count / LEAST_EVENTS_PER_STACK || summary->is_running ||
        summary->keep_bytes || passes->count == MOST_PARALLEL_PASSES ||
        rss_bytes > MOST_FURTHER_RSS_BYTES - passes->rss_bytes ||
        open_log_has_parent_of(process->log, logged))
        return false;
    process->is_taken = true;
    passes->first_event_count = passes->first_event_count ?: logged->event_count;
    passes->processes[passes->count++] = process;
    passes->rss_bytes += rss_bytes;
    return true;
}

/* Cores that are left over, as when the others have ended, go to decoding. */
static void read_process(void *data, const Turns *turns)
{
    OpenProcess *process = data;
    unsigned core_count = g_get_num_processors();
    process->queue = batch_queue_new(process->reader, process->pass);
    do {
        if (turns_thread_count(turns) * 2 <= core_count)
            log_reader_read_ahead(process->reader);
        process->is_read = open_process_read(process, g_get_monotonic_time() + STEP_US);
    } while (!process->is_read && !turns_are_ending(turns));
    g_clear_pointer(&process->queue, batch_queue_free);
}

Turns *parallel_passes_start(const ParallelPasses *passes)
{
    return passes->count > 1 ? turns_start(read_process, passes->processes, passes->count) : NULL;
}
