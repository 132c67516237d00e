/* Keeps a replay within its range, and hands each batch to the part that it concerns. */
#include "analyzer/load/replay.h"

static void thread_clear(void *thread)
{
    g_free(((ReplayThread *)thread)->name);
}

static void phase_clear(void *phase)
{
    g_free(((Phase *)phase)->name);
}

Replay *replay_new(const HeapGrouping *grouping, Range range)
{
    Replay *replay = g_new0(Replay, 1);
    replay->range = range;
    heap_init(&replay->heap, grouping);
    replay->threads = g_array_new(FALSE, TRUE, sizeof(ReplayThread));
    g_array_set_clear_func(replay->threads, thread_clear);
    replay->phases = g_array_new(FALSE, FALSE, sizeof(Phase));
    g_array_set_clear_func(replay->phases, phase_clear);
    return replay;
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    memory_tracker_free(replay->memory);
    heap_destroy(&replay->heap);
    g_array_unref(replay->threads);
    g_array_unref(replay->phases);
    g_free(replay);
}

static TimelinePoint level_now(const Replay *replay)
{
    return (TimelinePoint){replay->rss_bytes, replay->heap.live_bytes};
}

static void enter_range(Replay *replay, uint64_t time_ns)
{
    replay->stage = REPLAY_IN_RANGE;
    replay->start_ns = time_ns;
    replay->peak_rss_bytes = replay->rss_bytes;
    heap_start_counting(&replay->heap, time_ns);
    replay->heap.series = replay->series;
    if (replay->series)
        series_begin_process(replay->series, &replay->heap, time_ns, replay->rss_bytes);
    timeline_init(&replay->timeline, time_ns, level_now(replay));
}

static void move_clock(Replay *replay, uint64_t log_time_ns)
{
    const Range *range = &replay->range;
    if (replay->stage == REPLAY_AFTER_RANGE)
        return;
    uint64_t time_ns = MAX(replay->time_ns, replay->offset_ns + log_time_ns);
    if (replay->stage == REPLAY_BEFORE_RANGE && !range->from.phase && time_ns >= range->from.time_ns &&
        (range->to.phase || replay->time_ns < range->to.time_ns))
        enter_range(replay, MAX(replay->time_ns, range->from.time_ns));
    if (!range->to.phase && time_ns >= range->to.time_ns) {
        replay->stage = REPLAY_AFTER_RANGE;
        time_ns = range->to.time_ns;
    }
    replay->time_ns = time_ns;
    if (replay->heap.series)
        series_advance(replay->series, time_ns - (replay->stage == REPLAY_AFTER_RANGE));
}

void replay_begin(Replay *replay, uint64_t offset_ns, uint64_t start_ns, uint64_t sample_interval_bytes)
{
    g_clear_pointer(&replay->memory, memory_tracker_free);
    heap_reset(&replay->heap, sample_interval_bytes);
    g_array_set_size(replay->threads, 0);
    g_array_set_size(replay->phases, 0);
    replay->stage = REPLAY_BEFORE_RANGE;
    replay->is_in_last_phase = replay->has_outside_reading = false;
    replay->rss_bytes = replay->high_water_bytes = replay->peak_rss_bytes = replay->profiler_bytes = 0;
    replay->offset_ns = offset_ns;
    replay->time_ns = offset_ns + start_ns;
    move_clock(replay, start_ns);
}

void replay_track_memory(Replay *replay, const LogInfo *log, const LogProcess *process)
{
    replay->memory = memory_tracker_new(&replay->heap, log, process, replay->offset_ns + process->end_ns);
}

void replay_advance(Replay *replay, uint64_t time_ns)
{
    move_clock(replay, time_ns);
    if (replay->heap.is_counting)
        timeline_add(&replay->timeline, replay->time_ns, level_now(replay), level_now(replay));
}

static void apply_reading(Replay *replay, const MemoryReading *reading)
{
    /* A high-water mark that has risen shows a peak between this reading and the last. */
    uint64_t high_bytes = reading->rss_bytes;
    if (reading->peak_rss_bytes > replay->high_water_bytes)
        high_bytes = MAX(high_bytes, reading->peak_rss_bytes);
    replay->high_water_bytes = MAX(replay->high_water_bytes, high_bytes);
    replay->rss_bytes = reading->rss_bytes;
    replay->has_outside_reading |= reading->is_from_outside;
    replay->profiler_bytes = MAX(replay->profiler_bytes, reading->profiler_bytes);
    if (replay->memory)
        memory_tracker_reading(replay->memory, reading, replay->time_ns, high_bytes);
    if (replay->stage != REPLAY_IN_RANGE)
        return;
    replay->peak_rss_bytes = MAX(replay->peak_rss_bytes, high_bytes);
    if (replay->series)
        series_add_rss(replay->series, high_bytes, replay->rss_bytes);
    timeline_add(&replay->timeline, replay->time_ns, (TimelinePoint){high_bytes, replay->heap.live_bytes},
                 level_now(replay));
}

static void apply_thread(Replay *replay, const Batch *batch)
{
    if (batch->thread >= replay->threads->len)
        g_array_set_size(replay->threads, batch->thread + 1);
    ReplayThread *thread = &g_array_index(replay->threads, ReplayThread, batch->thread);
    if (batch->kind == BATCH_THREAD)
        thread->tid = batch->tid;
    g_free(thread->name);
    thread->name = g_strdup(batch->text);
}

static void apply_phase(Replay *replay, const char *name)
{
    bool is_last = g_strcmp0(name, replay->range.to.phase) == 0;
    if (replay->is_in_last_phase && !is_last) {
        replay->stage = REPLAY_AFTER_RANGE;
        return;
    }
    Phase phase = {replay->time_ns, g_strdup(name)};
    g_array_append_val(replay->phases, phase);
    if (replay->stage == REPLAY_BEFORE_RANGE && g_strcmp0(name, replay->range.from.phase) == 0)
        enter_range(replay, replay->time_ns);
    replay->is_in_last_phase = is_last && replay->stage == REPLAY_IN_RANGE;
}

bool replay_feed(Replay *replay, const Batch *batch)
{
    move_clock(replay, batch->time_ns);
    if (replay->stage == REPLAY_AFTER_RANGE)
        return false;
    switch (batch->kind) {
    case BATCH_EVENTS:
        heap_apply_events(&replay->heap, batch, replay->time_ns);
        if (replay->stage == REPLAY_IN_RANGE)
            timeline_add(&replay->timeline, replay->time_ns,
                         (TimelinePoint){replay->rss_bytes, replay->heap.batch_high_bytes},
                         level_now(replay));
        break;
    case BATCH_TIMING:
        heap_apply_timing(&replay->heap, batch);
        break;
    case BATCH_THREAD:
    case BATCH_THREAD_NAME:
        apply_thread(replay, batch);
        break;
    case BATCH_READING:
        apply_reading(replay, &batch->reading);
        break;
    case BATCH_PHASE:
        apply_phase(replay, batch->text ? batch->text : "");
        break;
    case BATCH_MAPPING:
        if (replay->memory)
            memory_tracker_map(replay->memory, &batch->mapping);
        break;
    }
    return replay->stage != REPLAY_AFTER_RANGE;
}
