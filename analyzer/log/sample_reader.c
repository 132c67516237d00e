/* Reads memory samples. */
#include "analyzer/log/sample_reader.h"

#include "analyzer/base/amounts.h"
#include "preload/format/varint.h"

#define MOST_UNCOUNTED_BYTES ((uint64_t)16 << 30)
#define ADDRESS_LIMIT ((uint64_t)1 << 57)

uint64_t sample_reader_next_ns(const SampleReader *reader)
{
    return reader->next < reader->places->len
               ? g_array_index(reader->places, SamplePlace, reader->next).time_ns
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
                       region <= LOG_REGION_FILE ? (RegionKind)region : REGION_ANONYMOUS};
        g_array_append_val(runs, run);
        address = run.address + run.size_bytes;
    }
    return true;
}

/* Pages that were only read are listed, yet are no part of RSS. Far more of them than that is not believed.
 */
static bool are_credible(const GArray *runs, uint64_t rss_bytes)
{
    uint64_t listed_bytes = 0;
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, PageRun, i).region != REGION_FILE)
            listed_bytes += g_array_index(runs, PageRun, i).size_bytes;
    return listed_bytes <= MOST_UNCOUNTED_BYTES || listed_bytes - MOST_UNCOUNTED_BYTES <= rss_bytes;
}

/* From outside, the profiler's pages look like the program's. We take off what it last had. */
static MemorySample correct_outside(const SampleReader *reader, const SamplePayload *payload)
{
    const MemorySample *last = &reader->last;
    MemorySample sample = {.is_from_outside = true, .profiler_bytes = last->profiler_bytes};
    sample.rss_bytes = amount_less(payload->rss_bytes, last->profiler_bytes);
    sample.anonymous_bytes =
        amount_less(sample.rss_bytes, amount_less(last->rss_bytes, last->anonymous_bytes));
    sample.anonymous_bytes = MIN(sample.anonymous_bytes, payload->anonymous_bytes);
    sample.peak_rss_bytes =
        MAX(amount_less(payload->peak_rss_bytes, reader->most_profiler_bytes), sample.rss_bytes);
    sample.peak_rss_bytes = MAX(sample.peak_rss_bytes, last->peak_rss_bytes);
    return sample;
}

bool sample_reader_read(SampleReader *reader, LogFile *file, GByteArray *chunk, MemorySample *sample)
{
    if (!log_index_load(file, g_array_index(reader->places, SamplePlace, reader->next++).offset, chunk) ||
        ((const ChunkHeader *)(const void *)chunk->data)->kind != CHUNK_SAMPLE)
        return false;
    const SamplePayload *payload = (const SamplePayload *)(const void *)(chunk->data + sizeof(ChunkHeader));
    if (!read_runs(reader->runs, (const uint8_t *)(payload + 1), chunk->data + chunk->len,
                   file->info.summary.page_bytes))
        return false;
    *sample = payload->flags & SAMPLE_FROM_OUTSIDE
                  ? correct_outside(reader, payload)
                  : (MemorySample){
                        .rss_bytes = payload->rss_bytes,
                        .anonymous_bytes = payload->anonymous_bytes,
                        .peak_rss_bytes = payload->peak_rss_bytes,
                        .profiler_bytes = payload->profiler_bytes,
                        .thread_count = payload->thread_count,
                        .has_pages = payload->flags & SAMPLE_HAS_PAGES,
                        .runs = (const PageRun *)(const void *)reader->runs->data,
                        .run_count = reader->runs->len,
                    };
    if (!are_credible(reader->runs, sample->rss_bytes)) {
        sample->has_pages = false;
        sample->run_count = 0;
    }
    reader->last = *sample;
    reader->most_profiler_bytes = MAX(reader->most_profiler_bytes, sample->profiler_bytes);
    return true;
}
