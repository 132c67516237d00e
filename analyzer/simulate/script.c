/* Gives blocks slots and threads numbers, and weaves the clock and the checkpoints in among the calls. */
#include "analyzer/simulate/script.h"

#include "analyzer/base/error.h"
#include "analyzer/heap/live_blocks.h"
#include "analyzer/simulate/thread_ends.h"
#include "analyzer/simulate/touches.h"

enum {
    CLOCK_STEP_NS = 500000,
    BATCHES_PER_PROGRESS = 1024,
    LARGE_MAPPING_BYTES = 1 << 20,
    MAX_SLOTS = 1 << BLOCK_SITE_BITS
};

#define NONE UINT32_MAX

/* Hands out small numbers, the last one returned first. */
typedef struct {
    GArray *spare; /* uint32_t */
    uint32_t spare_count;
    uint32_t next;
} Numbers;

typedef struct {
    uint32_t number;
    uint32_t released_slot; /* between the two halves of a realloc */
    uint64_t released_written_bytes;
    bool has_called;
} ScriptThread;

typedef struct {
    const Subject *subject;
    ScriptTotals totals;
    StepQueue queue;
    Touches *touches;
    LiveBlocks blocks; /* `site` holds the slot */
    Numbers slots;
    Numbers thread_numbers;
    GArray *threads; /* ScriptThread */
    uint32_t thread_number;
    uint64_t clock_ns;
    uint64_t outside_bytes;
    guint next_checkpoint;
    guint next_thread_end;
} Script;

static uint32_t numbers_take(Numbers *numbers)
{
    return numbers->spare_count ? g_array_index(numbers->spare, uint32_t, --numbers->spare_count)
                                : numbers->next++;
}

static void numbers_return(Numbers *numbers, uint32_t number)
{
    if (numbers->spare_count == numbers->spare->len)
        g_array_set_size(numbers->spare, numbers->spare_count + 1);
    g_array_index(numbers->spare, uint32_t, numbers->spare_count++) = number;
}

static void go_to_thread(Script *script, uint32_t thread_number)
{
    if (thread_number != script->thread_number)
        step_queue_add(&script->queue, STEP_THREAD, script->thread_number = thread_number, 0);
}

static void free_slot(Script *script, uint32_t slot)
{
    step_queue_add(&script->queue, STEP_FREE, slot, 0);
    numbers_return(&script->slots, slot);
}

static uint64_t retire_block(Script *script, const Block *block)
{
    if (block->size_bytes >= STEP_LARGE_BYTES)
        return touches_remove_block(script->touches, block->address);
    touches_note_small(script->touches, -(int64_t)block->size_bytes);
    return block->size_bytes;
}

static void add_block(Script *script, ScriptThread *thread, const Event *event)
{
    Block *block = live_blocks_claim(&script->blocks, event->address);
    /* Its free was lost, or made by a call that is not recorded. */
    if (block->is_used) {
        retire_block(script, block);
        free_slot(script, block->site);
    }
    /* No standard call resizes a block and keeps it aligned, so a new one takes its place. */
    uint32_t replaced_slot = event->alignment_shift ? thread->released_slot : NONE;
    bool is_moved = thread->released_slot != NONE && !event->alignment_shift;
    uint32_t slot = is_moved ? thread->released_slot : numbers_take(&script->slots);
    thread->released_slot = NONE;
    *block = (Block){.address = event->address,
                     .is_used = true,
                     .size_bytes = MIN(event->size_bytes, STEP_LARGE_BYTES),
                     .site = slot};
    if (event->alignment_shift)
        step_queue_add(&script->queue, STEP_ALIGN, 0, (uint64_t)1 << event->alignment_shift);
    /* To some allocators, a realloc to no bytes is a free. */
    step_queue_add(&script->queue, is_moved ? STEP_REALLOCATE : STEP_ALLOCATE, slot,
                   MAX(event->size_bytes, is_moved));
    if (touches_concern(event))
        touches_add_block(script->touches, slot, event, is_moved ? thread->released_written_bytes : 0);
    else
        touches_note_small(script->touches, (int64_t)event->size_bytes);
    if (replaced_slot != NONE)
        free_slot(script, replaced_slot);
    script->totals.calls++;
}

static void write_event(Script *script, ScriptThread *thread, const Event *event)
{
    bool is_birth = event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE;
    if (event->address & RAW_ADDRESS_REPORTED) {
        script->totals.reported_calls += is_birth;
        return;
    }
    if (thread->number == NONE)
        thread->number = numbers_take(&script->thread_numbers);
    script->totals.threads += !thread->has_called;
    thread->has_called = true;
    go_to_thread(script, thread->number);
    if (thread->released_slot != NONE && event->kind != RAW_REALLOCATE) {
        free_slot(script, thread->released_slot);
        thread->released_slot = NONE;
    }
    Block block;
    if (is_birth) {
        add_block(script, thread, event);
    } else if (live_blocks_take(&script->blocks, event->address, &block)) {
        thread->released_written_bytes = retire_block(script, &block);
        if (event->kind == RAW_RELEASE)
            thread->released_slot = block.site;
        else
            free_slot(script, block.site);
    }
}

static void end_threads(Script *script, uint64_t batch_count)
{
    const GArray *ends = script->subject->thread_ends;
    for (; script->next_thread_end < ends->len; script->next_thread_end++) {
        const ThreadEnd *end = &g_array_index(ends, ThreadEnd, script->next_thread_end);
        if (end->batch > batch_count || end->thread >= script->threads->len)
            return;
        ScriptThread *thread = &g_array_index(script->threads, ScriptThread, end->thread);
        if (thread->number == NONE || thread->number == 0)
            continue;
        if (script->thread_number == thread->number)
            go_to_thread(script, 0);
        step_queue_add(&script->queue, STEP_END_THREAD, thread->number, 0);
        numbers_return(&script->thread_numbers, thread->number);
        thread->number = NONE;
    }
}

static void set_clock(Script *script, uint64_t time_ns)
{
    if (time_ns < script->clock_ns + CLOCK_STEP_NS)
        return;
    script->clock_ns = time_ns;
    step_queue_add(&script->queue, STEP_CLOCK, 0, time_ns - script->subject->start_ns);
}

static void measure_before(Script *script, uint64_t time_ns)
{
    const GArray *checkpoints = script->subject->checkpoints;
    for (; script->next_checkpoint < checkpoints->len; script->next_checkpoint++) {
        const Checkpoint *checkpoint = &g_array_index(checkpoints, Checkpoint, script->next_checkpoint);
        if (checkpoint->time_ns >= time_ns)
            return;
        set_clock(script, checkpoint->time_ns);
        script->outside_bytes = checkpoint->outside_bytes;
        step_queue_add(&script->queue, STEP_MEASURE, checkpoint->is_late, checkpoint->outside_bytes);
    }
}

/* A peak of the heap before the next checkpoint may come on top of a large new mapping. */
static void note_mapping(Script *script, const Mapping *mapping)
{
    const GArray *checkpoints = script->subject->checkpoints;
    uint64_t bytes = touches_note_mapping(script->touches, mapping);
    if (bytes < LARGE_MAPPING_BYTES || script->next_checkpoint == checkpoints->len)
        return;
    uint64_t most_bytes = g_array_index(checkpoints, Checkpoint, script->next_checkpoint).outside_bytes;
    if (most_bytes <= script->outside_bytes)
        return;
    script->outside_bytes = MIN(script->outside_bytes + bytes, most_bytes);
    step_queue_add(&script->queue, STEP_MEASURE, false, script->outside_bytes);
}

static void write_batch(Script *script, const Batch *batch)
{
    measure_before(script, batch->time_ns);
    set_clock(script, batch->time_ns);
    if (batch->kind == BATCH_THREAD) {
        bool is_main = batch->tid == profile_lead(script->subject->profile)->pid;
        ScriptThread thread = {.number = is_main ? 0 : NONE, .released_slot = NONE};
        g_array_append_val(script->threads, thread);
    } else if (batch->kind == BATCH_EVENTS) {
        ScriptThread *thread = &g_array_index(script->threads, ScriptThread, batch->thread);
        for (size_t i = 0; i < batch->event_count; i++)
            write_event(script, thread, &batch->events[i]);
    } else if (batch->kind == BATCH_MAPPING) {
        note_mapping(script, &batch->mapping);
    } else if (batch->kind == BATCH_READING) {
        if (memory_reading_fits_events(&batch->reading))
            touches_pass_reading(script->touches);
        measure_before(script, batch->time_ns + 1);
    }
}

static void write_batches(Script *script, LogReader *reader, const ScriptListener *listener)
{
    const Subject *subject = script->subject;
    const LogProcess *process =
        &g_array_index(log_file_info(subject->file)->processes, LogProcess, subject->process);
    uint64_t batch_count = 0;
    uint64_t event_count = 0;
    Batch batch;
    while (!script->queue.is_closed && script->slots.next < MAX_SLOTS / 2 &&
           log_reader_next(reader, &batch) && batch.time_ns <= subject->end_ns) {
        write_batch(script, &batch);
        end_threads(script, ++batch_count);
        event_count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
        if (batch_count % BATCHES_PER_PROGRESS == 0)
            listener->progress(listener->context,
                               (double)event_count / (double)MAX(process->event_count, event_count + 1));
    }
    measure_before(script, UINT64_MAX);
    step_queue_add(&script->queue, STEP_MEASURE, false, script->outside_bytes);
    step_queue_flush(&script->queue);
}

bool script_write(const Subject *subject, const ScriptListener *listener, ScriptTotals *totals,
                  GError **error)
{
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(subject->file, subject->process, stacks);
    g_autoptr(GArray) spare_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) spare_numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(ScriptThread));
    Script script = {.subject = subject,
                     .queue = {.sink = listener->sink, .context = listener->context},
                     .slots = {.spare = spare_slots},
                     .thread_numbers = {.spare = spare_numbers, .next = 1},
                     .threads = threads,
                     .clock_ns = subject->start_ns};
    script.touches = touches_new(subject->file, subject->process, stacks, &script.queue);
    live_blocks_init(&script.blocks);
    write_batches(&script, reader, listener);
    live_blocks_destroy(&script.blocks);
    touches_free(script.touches);
    if (!script.queue.is_closed)
        *totals = script.totals;
    if (script.slots.next < MAX_SLOTS / 2)
        return true;
    return FAIL(error, BAD_INPUT,
                "%s: more than %d blocks are live at once; replay an earlier part with --to",
                log_file_info(subject->file)->path, MAX_SLOTS / 2);
}
