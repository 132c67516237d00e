/* Walks each heap from its first chunk to its top, and counts a walk only if the sizes lead there. */
#include "companion/watch/glibc_heap.h"

#include "analyzer/base/allocator.h"
#include "companion/watch/cpu_budget.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    THREAD_HEAP_BYTES = 64 << 20, /* and its alignment */
    THREAD_HEAP_HEADER_BYTES = 48,
    /* An arena's first heap holds the arena too, whose size differs between versions. */
    LEAST_ARENA_BYTES = 1024,
    MOST_ARENA_BYTES = 4096,
    CHUNK_ALIGNMENT = 16,
    LEAST_CHUNK_BYTES = 32,
    MOST_FAST_BYTES = 160,
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    /* Chunks up to this size have a class each, and larger ones a class for each doubling. */
    FINE_SIZE_BITS = 10,
    FINE_CLASSES = (1 << FINE_SIZE_BITS) / CHUNK_ALIGNMENT + 1,
    CLASSES = FINE_CLASSES + 64 - FINE_SIZE_BITS,
    WINDOW_PAGES = 32,
    TRIES = 3,
    CONVINCING_CHUNKS = 16,
    PATIENCE_MS = 5000,
};

typedef struct {
    uint64_t previous_bytes; /* only if that chunk is free */
    uint64_t size_and_flags;
    uint64_t link; /* the first word of its content */
} ChunkStart;

typedef struct {
    HeapSpace space;
    uint64_t used_bytes[CLASSES];
    uint64_t pinned_bytes[CLASSES]; /* the chunks on either side of a gap share it */
} Tally;

typedef struct {
    int fd;
    Pagemap *pagemap;
    uint64_t page_bytes;
    uint64_t deadline_ns;
    uint8_t *window;
    uint64_t window_start;
    uint64_t window_end;
    Tally tally;
} Walker;

typedef struct {
    uint64_t start;
    uint64_t end;
    bool is_of_thread;
} HeapSpan;

static bool is_resident(const Walker *walker, uint64_t address)
{
    return pagemap_page(walker->pagemap, address) >= PAGE_COMMON;
}

static bool read_word(Walker *walker, uint64_t address, uint64_t *word)
{
    if (address < walker->window_start || address >= walker->window_end) {
        uint64_t start = address & -walker->page_bytes;
        uint64_t bytes = 0;
        while (bytes < WINDOW_PAGES * walker->page_bytes && is_resident(walker, start + bytes))
            bytes += walker->page_bytes;
        ssize_t length = clock_now_ns() < walker->deadline_ns
                             ? pread(walker->fd, walker->window, bytes, (off_t)start)
                             : -1;
        walker->window_start = start;
        walker->window_end = start + (uint64_t)MAX(length, 0);
        if (length <= 0)
            return false;
    }
    memcpy(word, walker->window + (address - walker->window_start), sizeof *word);
    return true;
}

static uint64_t chunk_bytes(const ChunkStart *chunk)
{
    return chunk->size_and_flags & ~(uint64_t)7;
}

static bool read_chunk(Walker *walker, uint64_t address, ChunkStart *chunk)
{
    *chunk = (ChunkStart){0};
    if (!read_word(walker, address, &chunk->previous_bytes) ||
        !read_word(walker, address + sizeof(uint64_t), &chunk->size_and_flags))
        return false;
    if (chunk_bytes(chunk) <= MOST_FAST_BYTES)
        read_word(walker, address + offsetof(ChunkStart, link), &chunk->link);
    return !(chunk->size_and_flags & IS_MAPPED) && chunk_bytes(chunk) % CHUNK_ALIGNMENT == 0;
}

/* Such a chunk is marked as in use. Unlike a pointer, its link is mixed with its own address. */
static bool is_in_fast_bin(const HeapSpan *heap, uint64_t address, const ChunkStart *chunk)
{
    uint64_t next = chunk->link ^ (address + offsetof(ChunkStart, link)) >> 12;
    uint64_t reach_bytes = heap->is_of_thread ? 4 * THREAD_HEAP_BYTES : 0;
    return chunk_bytes(chunk) <= MOST_FAST_BYTES &&
           (!next || (next % CHUNK_ALIGNMENT == 0 && next + reach_bytes >= heap->start &&
                      next < heap->end + reach_bytes));
}

/* Returns the part that lies on pages which a neighbour keeps in use. */
static uint64_t count_gap(Walker *walker, uint64_t start, uint64_t end)
{
    uint64_t pinned_bytes = 0;
    for (uint64_t page = start & -walker->page_bytes; start < end && page < end; page += walker->page_bytes) {
        uint64_t bytes = MIN(end, page + walker->page_bytes) - MAX(start, page);
        if (bytes < walker->page_bytes)
            pinned_bytes += bytes;
        else if (is_resident(walker, page))
            walker->tally.space.releasable_bytes += bytes;
    }
    walker->tally.space.pinned_bytes += pinned_bytes;
    return pinned_bytes;
}

static void count_top(Walker *walker, const HeapSpan *heap, uint64_t start)
{
    HeapSpace *space = &walker->tally.space;
    uint64_t before_bytes = space->releasable_bytes;
    count_gap(walker, start, heap->end);
    uint64_t bytes = space->releasable_bytes - before_bytes;
    *(heap->is_of_thread ? &space->thread_top_bytes : &space->main_top_bytes) += bytes;
    space->largest_top_bytes = MAX(space->largest_top_bytes, heap->is_of_thread ? bytes : 0);
}

static size_t class_of(uint64_t chunk_bytes)
{
    return chunk_bytes <= 1 << FINE_SIZE_BITS
               ? chunk_bytes / CHUNK_ALIGNMENT
               : FINE_CLASSES + g_bit_storage((chunk_bytes - 1) >> FINE_SIZE_BITS) - 1;
}

/* A chunk holds a request and a word, rounded up to two words. */
static uint64_t most_request_bytes(size_t size_class)
{
    return (size_class < FINE_CLASSES ? size_class * CHUNK_ALIGNMENT
                                      : (uint64_t)2 << FINE_SIZE_BITS << (size_class - FINE_CLASSES)) -
           sizeof(uint64_t);
}

/* `last_class` is that of the chunk in use before the gap, or 0. Returns this one's. */
static size_t count_used(Tally *tally, uint64_t bytes, uint64_t gap_bytes, size_t last_class)
{
    size_t size_class = class_of(bytes);
    tally->pinned_bytes[last_class ? last_class : size_class] += gap_bytes / 2;
    tally->pinned_bytes[size_class] += gap_bytes - gap_bytes / 2;
    tally->used_bytes[size_class] += bytes;
    tally->space.used_bytes += bytes;
    return size_class;
}

/* The top of a heap that has grown or shrunk since we saw its size ends at another page. */
static bool is_top(const Walker *walker, const HeapSpan *heap, uint64_t end, uint64_t chunk_count)
{
    return end == heap->end || (chunk_count >= CONVINCING_CHUNKS && end % walker->page_bytes == 0 &&
                                (end > heap->end ? end - heap->end < THREAD_HEAP_BYTES
                                                 : pagemap_page(walker->pagemap, end) == PAGE_ABSENT));
}

static bool walk(Walker *walker, const HeapSpan *heap, uint64_t address)
{
    size_t last_class = 0;
    uint64_t gap_start = address;
    ChunkStart chunk;
    ChunkStart next;
    if (!read_chunk(walker, address, &chunk) || !(chunk.size_and_flags & PREVIOUS_IN_USE))
        return false;
    /* A thread's full heap ends in a fence of one or two headers. */
    for (uint64_t count = 0; address + LEAST_CHUNK_BYTES < heap->end; count++, chunk = next) {
        uint64_t bytes = chunk_bytes(&chunk);
        if (bytes < LEAST_CHUNK_BYTES || bytes > UINT64_MAX - address)
            return false;
        if (is_top(walker, heap, address + bytes, count)) {
            count_gap(walker, gap_start, address & -walker->page_bytes);
            count_top(walker, heap, MAX(gap_start, address & -walker->page_bytes));
            return true;
        }
        if (address + bytes > heap->end || !read_chunk(walker, address + bytes, &next))
            return false;
        bool is_free = !(next.size_and_flags & PREVIOUS_IN_USE) && next.previous_bytes == bytes;
        if (!is_free && !is_in_fast_bin(heap, address, &chunk)) {
            last_class = count_used(&walker->tally, bytes, count_gap(walker, gap_start, address), last_class);
            gap_start = address + bytes;
        }
        address += bytes;
    }
    count_gap(walker, gap_start, address);
    return true;
}

/* Its first chunk lies from `least_bytes` to `most_bytes` into it. */
static bool measure(Walker *walker, const HeapSpan *heap, uint64_t least_bytes, uint64_t most_bytes)
{
    Tally before = walker->tally;
    for (int i = 0; i < TRIES; i++) {
        for (uint64_t offset = least_bytes; offset <= most_bytes; offset += CHUNK_ALIGNMENT) {
            if (walk(walker, heap, heap->start + offset))
                return true;
            walker->tally = before;
        }
        walker->window_end = 0;
        pagemap_renew(walker->pagemap);
    }
    return false;
}

/* What does not begin as a thread's heap is passed over. */
static bool measure_thread_heap(Walker *walker, uint64_t start, uint64_t mapping_end)
{
    uint64_t arena = 0;
    uint64_t previous = 0;
    uint64_t size_bytes = 0;
    if (!read_word(walker, start, &arena) || !read_word(walker, start + sizeof arena, &previous) ||
        !read_word(walker, start + 2 * sizeof arena, &size_bytes) ||
        arena % THREAD_HEAP_BYTES != THREAD_HEAP_HEADER_BYTES || previous % THREAD_HEAP_BYTES ||
        !size_bytes || size_bytes > THREAD_HEAP_BYTES || size_bytes % walker->page_bytes)
        return true;
    HeapSpan heap = {start, MIN(start + size_bytes, mapping_end), true};
    return previous ? measure(walker, &heap, THREAD_HEAP_HEADER_BYTES, THREAD_HEAP_HEADER_BYTES)
                    : measure(walker, &heap, LEAST_ARENA_BYTES, MOST_ARENA_BYTES);
}

static bool measure_all(Walker *walker, const Smaps *smaps)
{
    HeapSpan main_heap = {0};
    for (guint i = 0; i < smaps->entries->len; i++) {
        const SmapsEntry *entry = smaps_at(smaps, i);
        if (g_str_equal(entry->name, "[heap]"))
            main_heap = (HeapSpan){main_heap.start ? main_heap.start : entry->start, entry->end, false};
        else if (entry->is_writable && !entry->file.inode && !entry->is_shared)
            for (uint64_t start = (entry->start + THREAD_HEAP_BYTES - 1) & -(uint64_t)THREAD_HEAP_BYTES;
                 start < entry->end; start += THREAD_HEAP_BYTES)
                if (!measure_thread_heap(walker, start, entry->end))
                    return false;
    }
    return !main_heap.start || measure(walker, &main_heap, 0, 0);
}

bool glibc_heap_measure(pid_t tid, const Smaps *smaps, Pagemap *pagemap, HeapSpace *space)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    g_autofree uint8_t *window = g_malloc_n(WINDOW_PAGES, (gsize)getpagesize());
    Walker walker = {open(path, O_RDONLY | O_CLOEXEC), pagemap, (uint64_t)getpagesize(),
                     clock_now_ns() + PATIENCE_MS * MS_NS, .window = window};
    if (walker.fd < 0)
        return false;
    bool is_measured = measure_all(&walker, smaps) && clock_now_ns() < walker.deadline_ns;
    close(walker.fd);
    *space = walker.tally.space;
    g_strlcpy(space->allocator, ALLOCATOR_GLIBC->name, sizeof space->allocator);
    space->flags = SPACE_IS_RESIDENT;
    for (size_t i = class_of(LEAST_CHUNK_BYTES); i < CLASSES; i++)
        heap_space_offer(space, (SizeUse){i > class_of(LEAST_CHUNK_BYTES) ? most_request_bytes(i - 1) + 1 : 0,
                                          most_request_bytes(i), walker.tally.used_bytes[i],
                                          walker.tally.pinned_bytes[i]});
    return is_measured && space->used_bytes && !pagemap_has_failed(pagemap);
}
