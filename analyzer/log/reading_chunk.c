/* Decodes a reading's details and its runs of pages. */
#include "analyzer/log/reading_chunk.h"

#include "preload/format/details.h"

#define MOST_UNCOUNTED_BYTES ((uint64_t)16 << 30)
#define ADDRESS_LIMIT ((uint64_t)1 << 57)
#define MOST_AGE_MS ((uint64_t)1 << 40)

enum { MOST_MODULES = 64, MOST_CHILDREN = 1 << 22 };

typedef struct {
    ReadingChunk *reading;
    StackSource *source;
    uint64_t page_bytes;
    GArray *shared_ranges; /* Stretch, of addresses */
    uint64_t shared_end;   /* these three are the end of the last entry of each list */
    uint64_t states_end;
    uint64_t copies_end;
} Decoding;

ReadingChunk reading_chunk_make(void)
{
    return (ReadingChunk){.runs = g_array_new(FALSE, FALSE, sizeof(PageRun)),
                          .modules = g_array_new(FALSE, FALSE, sizeof(ModulePlace)),
                          .mapping_states = g_array_new(FALSE, FALSE, sizeof(MappingState)),
                          .copies = g_array_new(FALSE, FALSE, sizeof(CopyRun))};
}

void reading_chunk_clear(ReadingChunk *reading)
{
    g_array_unref(reading->runs);
    g_array_unref(reading->modules);
    g_array_unref(reading->mapping_states);
    g_array_unref(reading->copies);
}

/* Moves *end to that of a range which must lie above it. */
static bool follows(uint64_t *end, uint64_t address, uint64_t size_bytes)
{
    if (address < *end || address > ADDRESS_LIMIT || size_bytes > ADDRESS_LIMIT - address)
        return false;
    *end = address + size_bytes;
    return true;
}

static bool follows_in_pages(uint64_t *end, uint64_t gap_pages, uint64_t pages, uint64_t page_bytes)
{
    return pages && MAX(gap_pages, pages) <= ADDRESS_LIMIT / page_bytes &&
           follows(end, *end + gap_pages * page_bytes, pages * page_bytes);
}

static void take_module(Decoding *decoding, const Detail *detail)
{
    g_autofree char *path = g_strndup(detail->text, detail->text_bytes);
    uint64_t end = 0;
    if (!*path || decoding->reading->modules->len >= MOST_MODULES ||
        !follows(&end, detail->numbers[0], detail->numbers[1]))
        return;
    ModulePlace place = {detail->numbers[0], detail->numbers[1],
                         stack_source_find_module(decoding->source, path)};
    g_array_append_val(decoding->reading->modules, place);
}

/* The end of a long path says more than its start. */
static void take_memory_files(MemoryFacts *facts, const Detail *detail)
{
    size_t length = MIN(detail->text_bytes, sizeof facts->largest_file - 1);
    facts->memory_file_bytes = amount_known(MIN(detail->numbers[0], ADDRESS_LIMIT));
    facts->largest_file_bytes = MIN(detail->numbers[1], facts->memory_file_bytes.value);
    memcpy(facts->largest_file, detail->text + detail->text_bytes - length, length);
    facts->largest_file[length] = '\0';
    if (length < detail->text_bytes)
        memset(facts->largest_file, '.', 3);
}

static bool take_copies(Decoding *decoding, const uint64_t *numbers)
{
    if (!follows_in_pages(&decoding->copies_end, numbers[0], numbers[1], decoding->page_bytes))
        return false;
    uint64_t size_bytes = numbers[1] * decoding->page_bytes;
    CopyRun run = {decoding->copies_end - size_bytes, size_bytes,
                   MIN(numbers[2], decoding->reading->compared_count),
                   MIN(numbers[3], MOST_AGE_MS) * 1000000};
    g_array_append_val(decoding->reading->copies, run);
    return true;
}

static bool take_detail(Decoding *decoding, const Detail *detail)
{
    ReadingChunk *reading = decoding->reading;
    MemoryFacts *facts = &reading->facts;
    const uint64_t *numbers = detail->numbers;
    switch (detail->kind) {
    case DETAIL_CPU:
        facts->cpu_ns = amount_known(numbers[0]);
        break;
    case DETAIL_WAITS:
        facts->wait_count = amount_known(numbers[0]);
        break;
    case DETAIL_SHARED:
        facts->states[STATE_SHARED] = amount_known(numbers[0]);
        break;
    case DETAIL_DURATION:
        reading->duration_ns = amount_known(numbers[0]);
        break;
    case DETAIL_MODULE:
        take_module(decoding, detail);
        break;
    case DETAIL_MEMORY_FILES:
        take_memory_files(facts, detail);
        break;
    case DETAIL_HEAP_SPACE:
    case DETAIL_SIZE_CLASS:
        heap_space_take_detail(&reading->heap_space, detail, ADDRESS_LIMIT);
        break;
    case DETAIL_COPIES:
        return take_copies(decoding, numbers);
    case DETAIL_COUNTERS:
        reading->counts = (StatusCounts){true, numbers[0], numbers[1]};
        break;
    case DETAIL_PROFILER:
        reading->profiler = (ProfilerParts){true, numbers[0], numbers[1]};
        break;
    case DETAIL_STATES:
        for (PageState state = STATE_HUGE; state <= STATE_SWAPPED; state++)
            facts->states[state] = amount_known(numbers[state - STATE_HUGE]);
        break;
    case DETAIL_FORKS:
        reading->child_count = (uint32_t)MIN(numbers[0], MOST_CHILDREN);
        reading->compared_count = (uint32_t)MIN(numbers[1], reading->child_count);
        break;
    case DETAIL_MAPPING_STATE:
        g_array_append_val(reading->mapping_states,
                           ((MappingState){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]}));
        return follows(&decoding->states_end, numbers[0], numbers[1]);
    case DETAIL_SHARED_RANGE:
        g_array_append_val(decoding->shared_ranges, ((Stretch){numbers[0], numbers[0] + numbers[1]}));
        return follows(&decoding->shared_end, numbers[0], numbers[1]);
    default:
        break;
    }
    return true;
}

static bool read_details(Decoding *decoding, const uint8_t **cursor, const uint8_t *end)
{
    for (Detail detail; detail_read(cursor, end, &detail) && take_detail(decoding, &detail);)
        if (detail.kind == DETAIL_END)
            return true;
    return false;
}

static bool read_runs(Decoding *decoding, const uint8_t *cursor, const uint8_t *end)
{
    const GArray *shared = decoding->shared_ranges;
    guint next = 0;
    for (uint64_t run_end = 0; cursor < end;) {
        uint64_t gap_pages = 0;
        uint64_t word = 0;
        if (!varint_read(&cursor, end, &gap_pages) || !varint_read(&cursor, end, &word) ||
            !follows_in_pages(&run_end, gap_pages, word >> LOG_REGION_BITS, decoding->page_bytes))
            return false;
        uint64_t size_bytes = (word >> LOG_REGION_BITS) * decoding->page_bytes;
        uint64_t region = word & ((1 << LOG_REGION_BITS) - 1);
        PageRun run = {run_end - size_bytes, size_bytes,
                       region <= REGION_FILE ? (RegionKind)region : REGION_ANONYMOUS};
        while (next < shared->len && g_array_index(shared, Stretch, next).end <= run.address)
            next++;
        if (region == REGION_FILE && next < shared->len &&
            g_array_index(shared, Stretch, next).start <= run.address)
            run.region = REGION_SHARED;
        g_array_append_val(decoding->reading->runs, run);
    }
    return true;
}

/* Pages that were only read are listed but not in RSS. A list that exceeds RSS by far is damaged. */
static bool are_credible(const GArray *runs, uint64_t rss_bytes)
{
    uint64_t listed_bytes = 0;
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, PageRun, i).region < REGION_FILE)
            listed_bytes += g_array_index(runs, PageRun, i).size_bytes;
    return amount_less(listed_bytes, MOST_UNCOUNTED_BYTES) <= rss_bytes;
}

bool reading_chunk_load(ReadingChunk *reading, StackSource *source, const ReadingPlace *place,
                        GByteArray *scratch)
{
    *reading = (ReadingChunk){.runs = g_array_set_size(reading->runs, 0),
                              .modules = g_array_set_size(reading->modules, 0),
                              .mapping_states = g_array_set_size(reading->mapping_states, 0),
                              .copies = g_array_set_size(reading->copies, 0)};
    g_autoptr(GArray) shared_ranges = g_array_new(FALSE, FALSE, sizeof(Stretch));
    Decoding decoding = {reading, source, source->file->info.summary.page_bytes,
                         .shared_ranges = shared_ranges};
    if (place->details_offset) {
        if (!log_index_load(source->file, place->details_offset, scratch))
            return false;
        const uint8_t *details = scratch->data + sizeof(ChunkHeader);
        if (!read_details(&decoding, &details, scratch->data + scratch->len))
            return false;
    }
    if (!log_index_load(source->file, place->offset, scratch) ||
        scratch->len < sizeof(ChunkHeader) + sizeof reading->totals)
        return false;
    memcpy(&reading->totals, scratch->data + sizeof(ChunkHeader), sizeof reading->totals);
    const uint8_t *cursor = scratch->data + sizeof(ChunkHeader) + sizeof reading->totals;
    const uint8_t *end = scratch->data + scratch->len;
    if ((reading->totals.flags & READING_HAS_DETAILS && !read_details(&decoding, &cursor, end)) ||
        !read_runs(&decoding, cursor, end))
        return false;
    if (!are_credible(reading->runs, reading->totals.rss_bytes)) {
        reading->totals.flags &= ~(uint32_t)READING_HAS_PAGES;
        g_array_set_size(reading->runs, 0);
    }
    return true;
}
