/* Sums failed calls by their own line, and watches the calls that follow. */
#include "analyzer/profile/failure_tracker.h"

#include "analyzer/base/amounts.h"

/* To report a failure takes a little memory too: a stream's buffer, an exception or a message. */
enum { REPORTING_BYTES = 64 << 10 };

struct FailureTracker {
    HeapObserver observer;
    const Heap *heap;
    GArray *lines;             /* FailedLine */
    GHashTable *index_of_line; /* plus one */
    LastFailure last;
    StackId last_stack;
    uint32_t last_thread;
    Weight last_line_calls; /* what its line had allocated by then */
    GArray *thread_calls;   /* Weight: each thread's, as last seen. It is kept up only after a failure */
};

static void count(FailureTracker *tracker, RowId row, const Failure *failure)
{
    guint number = number_table_get(tracker->index_of_line, row);
    if (!number) {
        number = g_array_append_val(tracker->lines, ((FailedLine){.line = row}))->len;
        number_table_set(tracker->index_of_line, row, number);
    }
    FailedLine *line = &g_array_index(tracker->lines, FailedLine, number - 1);
    line->calls += failure->calls;
    if (failure->size_bytes > line->largest_bytes) {
        line->largest_bytes = failure->size_bytes;
        line->stack = failure->stack;
    }
}

/* Adds what a thread has allocated since it was last seen. */
static void catch_up(FailureTracker *tracker, const Heap *heap, uint32_t thread)
{
    Weight *seen = ARRAY_REACH(tracker->thread_calls, Weight, thread);
    Weight now = heap_thread_calls(heap, thread);
    tracker->last.later.blocks += now.blocks - seen->blocks;
    tracker->last.later.bytes += now.bytes - seen->bytes;
    *seen = now;
}

static Weight calls_of_line(const Heap *heap, RowId row)
{
    const Account *account = accounts_find(&heap->lines, row);
    return account ? (Weight){account->tally.figures.calls, account->tally.figures.bytes} : (Weight){0};
}

static bool reports_last(const FailureTracker *tracker, const Batch *batch)
{
    const LastFailure *last = &tracker->last;
    return last->size_bytes && !last->later.blocks && !last->was_overcome &&
           batch->thread == tracker->last_thread && batch->failure.stack != tracker->last_stack &&
           batch->failure.size_bytes <= REPORTING_BYTES;
}

static void note_failure(FailureTracker *tracker, const HeapUpdate *update)
{
    const Heap *heap = update->heap;
    const Failure *failure = &update->batch->failure;
    RowId row = heap->origins.find(heap->origins.context, failure->stack).line;
    count(tracker, row, failure);
    if (reports_last(tracker, update->batch))
        return;
    for (uint32_t thread = 0; !tracker->last.size_bytes && thread < heap_thread_count(heap); thread++)
        catch_up(tracker, heap, thread);
    tracker->last = (LastFailure){failure->kind, row, failure->size_bytes, update->time_ns,
                                  .live_bytes = heap->live_bytes};
    tracker->last_line_calls = calls_of_line(heap, row);
    tracker->last_stack = failure->stack;
    tracker->last_thread = update->batch->thread;
}

static bool gains_from(const Batch *batch, StackId stack)
{
    if (batch->kind == BATCH_MAPPING)
        return batch->mapping.stack == stack;
    for (size_t i = 0; batch->kind == BATCH_EVENTS && i < batch->event_count; i++)
        if (batch->events[i].stack == stack)
            return true;
    return false;
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    FailureTracker *tracker = (FailureTracker *)observer;
    const Batch *batch = update->batch;
    if (!batch || !update->heap->is_counting)
        return;
    if (batch->kind == BATCH_FAILURE && batch->failure.size_bytes)
        note_failure(tracker, update);
    if (!tracker->last.size_bytes)
        return;
    if (batch->kind == BATCH_EVENTS)
        catch_up(tracker, update->heap, batch->thread);
    for (uint32_t thread = 0; batch->kind == BATCH_WAYPOINT && thread < heap_thread_count(update->heap);
         thread++)
        catch_up(tracker, update->heap, thread);
    /* Frees have the empty stack, so an unknown one tells nothing. */
    if (!tracker->last.was_overcome && batch->thread == tracker->last_thread &&
        tracker->last_stack >= STACK_FIRST)
        tracker->last.was_overcome = gains_from(batch, tracker->last_stack);
}

FailureTracker *failure_tracker_new(Heap *heap, uint64_t time_ns)
{
    FailureTracker *tracker = g_new(FailureTracker, 1);
    *tracker = (FailureTracker){.observer.observe = observe,
                                .heap = heap,
                                .lines = g_array_new(FALSE, FALSE, sizeof(FailedLine)),
                                .index_of_line = g_hash_table_new(NULL, NULL),
                                .thread_calls = g_array_new(FALSE, TRUE, sizeof(Weight))};
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void failure_tracker_free(FailureTracker *tracker)
{
    g_array_unref(tracker->lines);
    g_hash_table_unref(tracker->index_of_line);
    g_array_unref(tracker->thread_calls);
    g_free(tracker);
}

GArray *failure_tracker_lines(const FailureTracker *tracker)
{
    return tracker->lines->len ? g_array_copy(tracker->lines) : NULL;
}

LastFailure failure_tracker_last(const FailureTracker *tracker)
{
    /*
     * A runtime that prints a backtrace does so beneath the call that failed, so all of that goes to its
     * line.
     */
    LastFailure last = tracker->last;
    if (last.size_bytes) {
        Weight own = calls_of_line(tracker->heap, last.line);
        last.later.blocks = amount_less(last.later.blocks, own.blocks - tracker->last_line_calls.blocks);
        last.later.bytes = amount_less(last.later.bytes, own.bytes - tracker->last_line_calls.bytes);
    }
    return last;
}
