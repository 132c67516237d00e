/* Follows how long each page has been resident, and lays the live blocks over the copied ones. */
#include "analyzer/rss/fork_copies.h"

#include "analyzer/base/arrays.h"

/* A comparison is looked at if it exceeds the most so far by one part in this many. */
enum { NEW_HIGH_SHARE = 64 };

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t since_ns;
    RowId row; /* of the mapping or thread */
} Age;

/* A stretch of a CopyRun. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t copy_count;
    uint64_t fork_ns;
    bool is_old; /* else only the blocks that are older than the fork count */
} Copied;

typedef struct {
    GArray *copied;       /* Copied, rising */
    GArray *bytes_of_row; /* uint64_t */
    uint64_t bytes;
} Count;

static void add_age(GArray *ages, Age age)
{
    Age *last = ages->len ? &g_array_index(ages, Age, ages->len - 1) : NULL;
    if (last && last->end == age.start && last->since_ns == age.since_ns && last->row == age.row)
        last->end = age.end;
    else
        g_array_append_val(ages, age);
}

/* The entry that holds `start`, or else one of no known age up to the next; cut to [start, end). */
static Age age_from(const GArray *ages, guint *next, uint64_t start, uint64_t end)
{
    while (ages && *next < ages->len && g_array_index(ages, Age, *next).end <= start)
        ++*next;
    const Age *age = ages && *next < ages->len ? &g_array_index(ages, Age, *next) : NULL;
    if (age && age->start <= start)
        return (Age){start, MIN(end, age->end), age->since_ns, age->row};
    return (Age){start, age ? MIN(end, age->start) : end, UINT64_MAX, ROW_NONE};
}

void copy_counter_note_pages(CopyCounter *counter, const GArray *pieces)
{
    GArray *ages = g_array_new(FALSE, FALSE, sizeof(Age));
    guint next = 0;
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        uint64_t end = piece->address + piece->size_bytes;
        for (uint64_t address = piece->address; address < end && piece->region != REGION_SHARED;) {
            Age age = age_from(counter->ages, &next, address, end);
            age.since_ns =
                piece->part == PART_LIVE ? MIN(age.since_ns, piece->known_since_ns) : piece->known_since_ns;
            age.row = piece->row;
            add_age(ages, age);
            address = age.end;
        }
    }
    copy_counter_clear(counter);
    counter->ages = ages;
}

static void charge(Count *count, RowId row, uint64_t bytes)
{
    *ARRAY_REACH(count->bytes_of_row, uint64_t, row) += bytes;
}

static void count_old_pages(Count *count, const GArray *ages, const ForkComparison *forks, uint64_t time_ns)
{
    guint next = 0;
    for (const CopyRun *run = forks->runs; run < forks->runs + forks->run_count; run++) {
        uint64_t fork_ns = amount_less(time_ns, run->fork_age_ns);
        for (uint64_t address = run->address; address < run->address + run->size_bytes;) {
            Age age = age_from(ages, &next, address, run->address + run->size_bytes);
            Copied copied = {age.start, age.end, run->copy_count, fork_ns, age.since_ns <= fork_ns};
            uint64_t bytes = copied.is_old ? (age.end - age.start) * run->copy_count : 0;
            count->bytes += bytes;
            charge(count, age.row, bytes);
            if (age.row == ROW_NONE)
                g_array_append_val(count->copied, copied);
            address = age.end;
        }
    }
}

static void lay_block(Count *count, const Heap *heap, const Block *block)
{
    const Allocator *allocator = heap_site(heap, block->site)->line->allocator;
    uint64_t start = amount_less(raw_plain_address(block->address), allocator->header_bytes);
    uint64_t end = start + allocator_footprint_bytes(allocator, block->size_bytes);
    const Copied *all = &g_array_index(count->copied, Copied, 0);
    size_t low = FIRST_INDEX(count->copied->len, all[at].end > start);
    uint64_t born_ns = amount_less(heap->tick, block_age_ticks(block, heap->tick)) * TICK_NS;
    for (; low < count->copied->len && all[low].start < end; low++) {
        if (!all[low].is_old && born_ns + TICK_NS > all[low].fork_ns)
            continue;
        uint64_t bytes = (MIN(end, all[low].end) - MAX(start, all[low].start)) * all[low].copy_count;
        if (heap->sample_interval_bytes && block->size_bytes)
            bytes = (uint64_t)MIN((double)bytes * (double)heap_block_weight(heap, block).bytes /
                                      (double)block->size_bytes,
                                  0x1p62);
        count->bytes += all[low].is_old ? 0 : bytes;
        charge(count, heap_block_line(heap, block), bytes);
    }
}

static void list_lines(const Count *count, ForkCopies *copies)
{
    for (RowId row = ROW_NONE + 1; row < count->bytes_of_row->len; row++) {
        RowBytes line = {row, MIN(g_array_index(count->bytes_of_row, uint64_t, row), copies->bytes)};
        for (size_t i = 0; i < LISTED_COPY_LINES; i++) {
            if (line.bytes > copies->lines[i].bytes) {
                RowBytes lesser = copies->lines[i];
                copies->lines[i] = line;
                line = lesser;
            }
        }
    }
}

void copy_counter_compare(CopyCounter *counter, const Heap *heap, const ForkComparison *forks,
                          uint64_t time_ns)
{
    uint64_t most_bytes = 0;
    for (size_t i = 0; i < forks->run_count; i++)
        most_bytes += forks->runs[i].size_bytes * forks->runs[i].copy_count;
    if (most_bytes <= counter->most.bytes + counter->most.bytes / NEW_HIGH_SHARE)
        return;
    g_autoptr(GArray) copied = g_array_new(FALSE, FALSE, sizeof(Copied));
    g_autoptr(GArray) bytes_of_row = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    Count count = {copied, bytes_of_row, 0};
    count_old_pages(&count, counter->ages, forks, time_ns);
    BlockCursor cursor = {0};
    /* A reported block that lies inside another is counted with that one, unless it is a sample. */
    for (const Block *block; copied->len && (block = live_blocks_next(&heap->blocks, &cursor));)
        if (!(block->address & RAW_ADDRESS_REPORTED) || heap->sampled_loans ||
            (heap->lenders && !lenders_find_around(heap->lenders, block)))
            lay_block(&count, heap, block);
    if (count.bytes <= counter->most.bytes)
        return;
    counter->most = (ForkCopies){.bytes = MIN(count.bytes, most_bytes),
                                 .time_ns = time_ns,
                                 .child_count = forks->child_count,
                                 .compared_count = forks->compared_count};
    list_lines(&count, &counter->most);
}

void copy_counter_clear(CopyCounter *counter)
{
    g_clear_pointer(&counter->ages, g_array_unref);
}
