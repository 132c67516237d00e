/*
 * Chooses the readings from outside that count, corrects them, and carries facts from one reading to the
 * next.
 */
#include "analyzer/log/memory_reader.h"

enum {
    /* A busy program's recorder leaves shorter gaps than the greater of these two. */
    SILENCE_NS = 100000000,
    SILENCES_PER_AGE = 32,
    /* A call has its event at one moment, but may go on changing pages. This much later it is over. */
    STILL_NS = 50000000,
    STILL_RSS_SHARE = 256,
};

MemoryReader memory_reader_make(const GArray *places, uint64_t process_start_ns)
{
    return (MemoryReader){.places = places,
                          .chunk = reading_chunk_make(),
                          .start_ns = process_start_ns,
                          .own_ns = process_start_ns,
                          .mapping_states = g_array_new(FALSE, FALSE, sizeof(MappingState))};
}

void memory_reader_clear(MemoryReader *reader)
{
    reading_chunk_clear(&reader->chunk);
    g_array_unref(reader->mapping_states);
}

static const ReadingPlace *place_at(const MemoryReader *reader, uint32_t index)
{
    return index < reader->places->len ? &g_array_index(reader->places, ReadingPlace, index) : NULL;
}

uint64_t memory_reader_next_ns(const MemoryReader *reader)
{
    return place_at(reader, reader->next) ? place_at(reader, reader->next)->time_ns : UINT64_MAX;
}

/* The recorder's next reading, or NULL. */
static const ReadingPlace *find_next_own(MemoryReader *reader)
{
    reader->next_own = MAX(reader->next_own, reader->next);
    while (place_at(reader, reader->next_own) && place_at(reader, reader->next_own)->is_from_outside)
        reader->next_own++;
    return place_at(reader, reader->next_own);
}

static bool is_recorder_silent(const MemoryReader *reader, const ReadingPlace *next_own, uint64_t time_ns)
{
    uint64_t silence_ns = MAX(SILENCE_NS, amount_less(time_ns, reader->start_ns) / SILENCES_PER_AGE);
    if (!next_own && !reader->has_signed_off)
        return true;
    return amount_less(next_own ? next_own->time_ns : time_ns, reader->own_ns) > silence_ns;
}

static void keep_facts(MemoryReader *reader, uint64_t time_ns)
{
    ReadingChunk *chunk = &reader->chunk;
    MemoryFacts *kept = &reader->facts;
    if (chunk->facts.cpu_ns.is_known)
        kept->cpu_ns = amount_known(MAX(kept->cpu_ns.value, chunk->facts.cpu_ns.value));
    if (chunk->facts.wait_count.is_known)
        kept->wait_count = chunk->facts.wait_count;
    if (chunk->facts.states[STATE_HUGE].is_known) {
        for (PageState state = STATE_HUGE; state < STATE_COUNT; state++)
            kept->states[state] = chunk->facts.states[state];
        reader->smaps_ns = time_ns;
        reader->smaps_counts = chunk->counts;
        GArray *spare = reader->mapping_states;
        reader->mapping_states = chunk->mapping_states;
        chunk->mapping_states = spare;
    }
    if (chunk->counts.are_known)
        reader->counts = chunk->counts;
    if (chunk->profiler.are_known)
        reader->profiler = chunk->profiler;
    if (chunk->facts.states[STATE_SHARED].is_known)
        kept->states[STATE_SHARED] =
            amount_known(amount_less(chunk->facts.states[STATE_SHARED].value, reader->profiler.shared_bytes));
    if (chunk->facts.memory_file_bytes.is_known) {
        kept->memory_file_bytes = chunk->facts.memory_file_bytes;
        kept->largest_file_bytes = chunk->facts.largest_file_bytes;
        memcpy(kept->largest_file, chunk->facts.largest_file, sizeof kept->largest_file);
    }
    if (heap_space_replaces(&chunk->heap_space, &reader->heap_space))
        reader->heap_space = chunk->heap_space;
    if (chunk->totals.profiler_bytes || !(chunk->totals.flags & READING_FROM_OUTSIDE))
        reader->profiler_bytes = chunk->totals.profiler_bytes;
    reader->most_profiler_bytes = MAX(reader->most_profiler_bytes, reader->profiler_bytes);
}

/* smaps has the truer figure, and the status file the newer count. So the first moves as the second has. */
static KnownAmount follow_count(KnownAmount figure, uint64_t old_count, uint64_t count)
{
    if (!figure.is_known || !count)
        return amount_known(count);
    return amount_known(amount_less(figure.value + count, old_count));
}

static void give_facts(const MemoryReader *reader, uint64_t time_ns, MemoryReading *reading)
{
    reading->facts = reader->facts;
    KnownAmount *states = reading->facts.states;
    if (states[STATE_HUGE].is_known)
        reading->facts.smaps_age_ns = amount_known(amount_less(time_ns, reader->smaps_ns));
    if (reader->counts.are_known) {
        states[STATE_LOCKED] = follow_count(states[STATE_LOCKED], reader->smaps_counts.locked_bytes,
                                            reader->counts.locked_bytes);
        states[STATE_SWAPPED] = follow_count(states[STATE_SWAPPED], reader->smaps_counts.swapped_bytes,
                                             reader->counts.swapped_bytes);
    }
    uint64_t anonymous_bytes = MIN(reading->anonymous_bytes, reading->rss_bytes);
    const uint64_t most_bytes[] = {[STATE_SHARED] = reading->rss_bytes - anonymous_bytes,
                                   [STATE_HUGE] = reading->rss_bytes,
                                   [STATE_LAZY_FREE] = anonymous_bytes,
                                   [STATE_LOCKED] = reading->rss_bytes};
    for (size_t state = 0; state < G_N_ELEMENTS(most_bytes); state++)
        states[state].value = MIN(states[state].value, most_bytes[state]);
    reading->mapping_states = (const MappingState *)(const void *)reader->mapping_states->data;
    reading->mapping_state_count = reader->mapping_states->len;
}

/*
 * A reading from outside includes the profiler's pages, so their last known size is subtracted. The recorder
 * knows better what its share of the peak was, so that is left to its next reading.
 */
static void correct_outside(const MemoryReader *reader, const ReadingPlace *next_own, MemoryReading *reading)
{
    reading->profiler_bytes =
        reader->profiler_bytes || !next_own ? reader->profiler_bytes : (uint64_t)next_own->profiler_bytes;
    reading->rss_bytes = amount_less(reading->rss_bytes, reading->profiler_bytes);
    uint64_t anonymous_bytes = amount_less(reading->anonymous_bytes, reader->profiler.anonymous_bytes);
    reading->anonymous_bytes =
        MIN(anonymous_bytes,
            amount_less(reading->rss_bytes, reader->profiler.are_known ? 0 : reader->backed_bytes));
    uint64_t peak_bytes = next_own ? 0 : amount_less(reading->peak_rss_bytes, reader->most_profiler_bytes);
    reading->peak_rss_bytes = MAX(MAX(peak_bytes, reading->rss_bytes), reader->peak_rss_bytes);
}

static bool is_still(const MemoryReader *reader, EventGap gap, uint64_t time_ns)
{
    uint64_t rss_bytes = reader->chunk.totals.rss_bytes;
    uint64_t change_bytes = amount_distance(rss_bytes, reader->outside_rss_bytes);
    return reader->chunk.duration_ns.is_known &&
           amount_less(gap.after_ns, time_ns) > reader->chunk.duration_ns.value &&
           amount_less(time_ns, gap.before_ns) >= STILL_NS && reader->outside_ns > gap.before_ns &&
           change_bytes <= rss_bytes / STILL_RSS_SHARE;
}

static MemoryReading describe_chunk(const ReadingChunk *chunk)
{
    const ReadingPayload *totals = &chunk->totals;
    return (MemoryReading){
        .rss_bytes = totals->rss_bytes,
        .anonymous_bytes = totals->anonymous_bytes,
        .peak_rss_bytes = totals->peak_rss_bytes,
        .profiler_bytes = totals->profiler_bytes,
        .thread_count = totals->thread_count,
        .is_from_outside = totals->flags & READING_FROM_OUTSIDE,
        .has_pages = totals->flags & READING_HAS_PAGES,
        .has_exact_files = totals->flags & READING_FILES_ARE_EXACT,
        .runs = (const PageRun *)(const void *)chunk->runs->data,
        .run_count = chunk->runs->len,
        .modules = (const ModulePlace *)(const void *)chunk->modules->data,
        .module_count = chunk->modules->len,
        .forks = {chunk->child_count, chunk->compared_count,
                  (const CopyRun *)(const void *)chunk->copies->data, chunk->copies->len},
    };
}

ReadingYield memory_reader_read(MemoryReader *reader, StackSource *source, GByteArray *scratch, EventGap gap,
                                MemoryReading *reading)
{
    const ReadingPlace *place = place_at(reader, reader->next++);
    if (!reading_chunk_load(&reader->chunk, source, place, scratch))
        return YIELD_DAMAGE;
    *reading = describe_chunk(&reader->chunk);
    keep_facts(reader, place->time_ns);
    if (reader->chunk.totals.flags & READING_ONLY_FOR_DETAILS)
        return YIELD_NOTHING;
    if (reading->is_from_outside) {
        const ReadingPlace *next_own = find_next_own(reader);
        reading->is_past_recorder = !next_own;
        reading->is_still = is_still(reader, gap, place->time_ns);
        reader->outside_ns = place->time_ns;
        reader->outside_rss_bytes = reading->rss_bytes;
        if (!is_recorder_silent(reader, next_own, place->time_ns))
            return reading->forks.run_count ? YIELD_FORKS : YIELD_NOTHING;
        correct_outside(reader, next_own, reading);
    } else {
        reader->own_ns = place->time_ns;
        reader->has_signed_off = reader->chunk.totals.flags & READING_IS_LAST;
        reader->backed_bytes = amount_less(reading->rss_bytes, reading->anonymous_bytes);
    }
    give_facts(reader, place->time_ns, reading);
    reading->heap_space = reader->heap_space;
    reader->heap_space = (HeapSpace){0};
    /* A peak that has risen was reached between this reading and the last. */
    reading->high_rss_bytes = MAX(
        reading->rss_bytes, reading->peak_rss_bytes > reader->most_rss_bytes ? reading->peak_rss_bytes : 0);
    reader->most_rss_bytes = MAX(reader->most_rss_bytes, reading->high_rss_bytes);
    reader->peak_rss_bytes = reading->peak_rss_bytes;
    return YIELD_READING;
}
