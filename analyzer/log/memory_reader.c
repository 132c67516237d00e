/* Reads memory readings. */
#include "analyzer/log/memory_reader.h"

#include "analyzer/base/amounts.h"
#include "preload/format/varint.h"

#define MOST_UNCOUNTED_BYTES ((uint64_t)16 << 30)
#define ADDRESS_LIMIT ((uint64_t)1 << 57)

uint64_t memory_reader_next_ns(const MemoryReader *reader)
{
    return reader->next < reader->places->len
               ? g_array_index(reader->places, ReadingPlace, reader->next).time_ns
               : UINT64_MAX;
}

static bool read_runs(GArray *runs, const uint8_t *cursor, const uint8_t *end, uint64_t page_bytes)
{
    g_array_set_size(runs, 0);
    for (uint64_t address = 0; cursor < end;) {
        uint64_t gap_pages = 0;
        uint64_t word = 0;
        if (!varint_read(&cursor, end, &gap_pages) || !varint_read(&cursor, end, &word))
            return false;
        uint64_t pages = word >> LOG_REGION_BITS;
        uint64_t pages_left = (ADDRESS_LIMIT - address) / page_bytes;
        if (!pages || gap_pages > pages_left || pages > pages_left - gap_pages)
            return false;
        uint64_t region = word & ((1 << LOG_REGION_BITS) - 1);
        PageRun run = {address + gap_pages * page_bytes, pages * page_bytes,
                       region <= REGION_FILE ? (RegionKind)region : REGION_ANONYMOUS};
        g_array_append_val(runs, run);
        address = run.address + run.size_bytes;
    }
    return true;
}

/* Pages that were only read are listed but not in RSS. A list that exceeds RSS by far is damaged. */
static bool are_credible(const GArray *runs, uint64_t rss_bytes)
{
    uint64_t listed_bytes = 0;
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, PageRun, i).region != REGION_FILE)
            listed_bytes += g_array_index(runs, PageRun, i).size_bytes;
    return listed_bytes <= MOST_UNCOUNTED_BYTES || listed_bytes - MOST_UNCOUNTED_BYTES <= rss_bytes;
}

/* A reading from outside includes the profiler's pages, so their last known size is subtracted. */
static MemoryReading correct_outside(const MemoryReader *reader, const ReadingPayload *payload)
{
    const MemoryReading *last = &reader->last;
    MemoryReading reading = {.is_from_outside = true, .profiler_bytes = last->profiler_bytes};
    reading.rss_bytes = amount_less(payload->rss_bytes, last->profiler_bytes);
    reading.anonymous_bytes =
        amount_less(reading.rss_bytes, amount_less(last->rss_bytes, last->anonymous_bytes));
    reading.anonymous_bytes = MIN(reading.anonymous_bytes, payload->anonymous_bytes);
    reading.peak_rss_bytes =
        MAX(amount_less(payload->peak_rss_bytes, reader->most_profiler_bytes), reading.rss_bytes);
    reading.peak_rss_bytes = MAX(reading.peak_rss_bytes, last->peak_rss_bytes);
    return reading;
}

bool memory_reader_read(MemoryReader *reader, LogFile *file, GByteArray *chunk, MemoryReading *reading)
{
    if (!log_index_load(file, g_array_index(reader->places, ReadingPlace, reader->next++).offset, chunk) ||
        ((const ChunkHeader *)(const void *)chunk->data)->kind != CHUNK_READING)
        return false;
    const ReadingPayload *payload = (const ReadingPayload *)(const void *)(chunk->data + sizeof(ChunkHeader));
    if (!read_runs(reader->runs, (const uint8_t *)(payload + 1), chunk->data + chunk->len,
                   file->info.summary.page_bytes))
        return false;
    *reading = payload->flags & READING_FROM_OUTSIDE
                   ? correct_outside(reader, payload)
                   : (MemoryReading){
                         .rss_bytes = payload->rss_bytes,
                         .anonymous_bytes = payload->anonymous_bytes,
                         .peak_rss_bytes = payload->peak_rss_bytes,
                         .profiler_bytes = payload->profiler_bytes,
                         .thread_count = payload->thread_count,
                         .has_pages = payload->flags & READING_HAS_PAGES,
                         .runs = (const PageRun *)(const void *)reader->runs->data,
                         .run_count = reader->runs->len,
                     };
    if (!are_credible(reader->runs, reading->rss_bytes)) {
        reading->has_pages = false;
        reading->run_count = 0;
    }
    /* A peak that has risen was reached between this reading and the last. */
    reading->high_rss_bytes = MAX(
        reading->rss_bytes, reading->peak_rss_bytes > reader->most_rss_bytes ? reading->peak_rss_bytes : 0);
    reader->most_rss_bytes = MAX(reader->most_rss_bytes, reading->high_rss_bytes);
    reader->last = *reading;
    reader->most_profiler_bytes = MAX(reader->most_profiler_bytes, reading->profiler_bytes);
    return true;
}
