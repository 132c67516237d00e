/* Turns the resident pages of readings into writes to large blocks. */
#include "analyzer/simulate/touches.h"

#include "analyzer/base/amounts.h"
#include "analyzer/log/memory_reading.h"

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t written_bytes; /* its start, up to the first hole */
    uint64_t fresh_bytes;   /* touched on a guess, where no reading shows a page */
    uint64_t birth_reading; /* how many readings had passed by then */
    uint32_t slot;
    bool is_filling; /* the last reading found more of it resident than the one before */
} LargeBlock;

typedef struct {
    GArray *runs; /* PageRun */
    uint64_t rss_bytes;
    uint64_t peak_rss_bytes;
} Snapshot;

struct Touches {
    StepQueue *queue;
    LogReader *scout;
    uint64_t scouted_births;
    uint64_t births;
    uint64_t reading_count;
    GHashTable *survivors; /* address to birth number, of blocks born since `last` and live at `next` */
    GHashTable *blocks;    /* address to LargeBlock */
    GHashTable *sparse;    /* the set of those that have holes */
    Snapshot last;
    Snapshot next;
    uint64_t headroom_bytes; /* from the RSS of `last` to the high-water mark at `next` */
    uint64_t guessed_bytes;  /* the fresh bytes of the live blocks */
    int64_t grown_bytes;     /* what else has taken up memory since `last`, as far as events tell */
};

static void scout_events(Touches *touches, const Batch *batch)
{
    bool has_survivors = g_hash_table_size(touches->survivors) > 0;
    for (const Event *event = batch->events; event < batch->events + batch->event_count; event++) {
        if (event->kind == RAW_FREE || event->kind == RAW_RELEASE) {
            if (has_survivors && g_hash_table_remove(touches->survivors, GSIZE_TO_POINTER(event->address)))
                has_survivors = g_hash_table_size(touches->survivors) > 0;
        } else if (touches_concern(event)) {
            g_hash_table_insert(touches->survivors, GSIZE_TO_POINTER(event->address),
                                GSIZE_TO_POINTER(++touches->scouted_births));
            has_survivors = true;
        }
    }
}

/* Reads on to the next reading with pages. After the last one, no block is seen again. */
static void scout_ahead(Touches *touches)
{
    Snapshot *next = &touches->next;
    g_array_set_size(next->runs, 0);
    g_hash_table_remove_all(touches->survivors);
    next->peak_rss_bytes = touches->last.peak_rss_bytes;
    bool has_mark = false;
    bool has_pages = false;
    for (Batch batch; !has_pages && log_reader_next(touches->scout, &batch);) {
        if (batch.kind == BATCH_EVENTS)
            scout_events(touches, &batch);
        if (batch.kind != BATCH_READING)
            continue;
        has_mark = true;
        has_pages = memory_reading_fits_events(&batch.reading);
        next->rss_bytes = batch.reading.rss_bytes;
        next->peak_rss_bytes = MAX(next->peak_rss_bytes, batch.reading.peak_rss_bytes);
        if (has_pages)
            g_array_append_vals(next->runs, batch.reading.runs, (guint)batch.reading.run_count);
    }
    if (!has_pages)
        g_hash_table_remove_all(touches->survivors);
    touches->grown_bytes = 0;
    /* With no word from the kernel, allow for a process that doubles. */
    uint64_t most_bytes = has_mark ? next->peak_rss_bytes : MAX(2 * next->peak_rss_bytes, (uint64_t)64 << 20);
    touches->headroom_bytes = amount_less(most_bytes, touches->last.rss_bytes);
}

Touches *touches_new(LogFile *file, uint32_t process, StackTable *stacks, StepQueue *queue)
{
    Touches *touches = g_new0(Touches, 1);
    touches->queue = queue;
    touches->scout = log_reader_new(file, process, stacks);
    touches->survivors = g_hash_table_new(NULL, NULL);
    touches->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    touches->sparse = g_hash_table_new(NULL, NULL);
    touches->last.runs = g_array_new(FALSE, FALSE, sizeof(PageRun));
    touches->next.runs = g_array_new(FALSE, FALSE, sizeof(PageRun));
    scout_ahead(touches);
    return touches;
}

void touches_free(Touches *touches)
{
    log_reader_free(touches->scout);
    g_hash_table_unref(touches->survivors);
    g_hash_table_unref(touches->blocks);
    g_hash_table_unref(touches->sparse);
    g_array_unref(touches->last.runs);
    g_array_unref(touches->next.runs);
    g_free(touches);
}

/* Tells whether `address` is resident, and lowers `*end` to where that changes. */
static bool is_resident(const Snapshot *snapshot, uint64_t address, uint64_t *end)
{
    const PageRun *runs = (const PageRun *)(void *)snapshot->runs->data;
    size_t index = page_runs_find(runs, snapshot->runs->len, address);
    if (index == snapshot->runs->len)
        return false;
    const PageRun *run = &runs[index];
    bool is_within = run->address <= address;
    *end = MIN(*end, is_within ? run->address + run->size_bytes : run->address);
    return is_within;
}

static void touch(Touches *touches, LargeBlock *block, uint64_t start, uint64_t end)
{
    if (start == end)
        return;
    step_queue_add(touches->queue, STEP_SEEK, 0, start - block->address);
    step_queue_add(touches->queue, STEP_TOUCH, block->slot, end - start);
    if (start == block->address + block->written_bytes)
        block->written_bytes = end - block->address;
}

/* Touches what the next reading finds resident; unless `is_new`, only what the last one did not. */
static void touch_seen(Touches *touches, LargeBlock *block, bool is_new)
{
    uint64_t limit = block->address + block->size_bytes;
    block->is_filling = is_new;
    for (uint64_t start = block->address + block->written_bytes, end = limit; start < limit;
         start = end, end = limit) {
        if (!is_resident(&touches->next, start, &end))
            continue;
        bool was_resident = is_resident(&touches->last, start, &end);
        if (is_new || !was_resident) {
            touch(touches, block, start, end);
            block->is_filling = true;
            touches->grown_bytes += was_resident ? 0 : (int64_t)(end - start);
        } else if (start == block->address + block->written_bytes) {
            block->written_bytes = end - block->address;
        }
    }
}

/* Growth that lasts until the next reading is no room for a guess, once it has happened. */
static uint64_t room_bytes(const Touches *touches)
{
    uint64_t lasting_bytes = amount_less(touches->next.rss_bytes, touches->last.rss_bytes);
    uint64_t taken_bytes =
        touches->guessed_bytes + MIN(lasting_bytes, (uint64_t)MAX(touches->grown_bytes, 0));
    return amount_less(touches->headroom_bytes, taken_bytes);
}

/* Touches the pages that either reading has at the block's address, and as many others as fit. */
static void touch_unseen(Touches *touches, LargeBlock *block)
{
    uint64_t limit = block->address + block->size_bytes;
    for (uint64_t start = block->address + block->written_bytes, end = limit; start < limit;
         start = end, end = limit) {
        if (is_resident(&touches->last, start, &end) || is_resident(&touches->next, start, &end)) {
            touch(touches, block, start, end);
            continue;
        }
        uint64_t fresh_bytes = MIN(end - start, room_bytes(touches));
        touch(touches, block, start, start + fresh_bytes);
        touches->guessed_bytes += fresh_bytes;
        block->fresh_bytes += fresh_bytes;
    }
}

void touches_add_block(Touches *touches, uint32_t slot, const Event *birth, uint64_t written_bytes)
{
    LargeBlock *block = g_new(LargeBlock, 1);
    *block = (LargeBlock){.address = birth->address,
                          .size_bytes = birth->size_bytes,
                          .written_bytes = MIN(written_bytes, birth->size_bytes),
                          .birth_reading = touches->reading_count,
                          .slot = slot};
    gpointer key = GSIZE_TO_POINTER(birth->address);
    g_hash_table_insert(touches->blocks, key, block);
    if (GPOINTER_TO_SIZE(g_hash_table_lookup(touches->survivors, key)) != ++touches->births) {
        touch_unseen(touches, block);
        return;
    }
    touches->grown_bytes += (int64_t)block->written_bytes;
    touch_seen(touches, block, true);
    if (block->written_bytes < block->size_bytes)
        g_hash_table_add(touches->sparse, block);
}

uint64_t touches_remove_block(Touches *touches, uint64_t address)
{
    LargeBlock *block = g_hash_table_lookup(touches->blocks, GSIZE_TO_POINTER(address));
    /* The program may have gone on filling it since the last reading; a new high of RSS says as much. */
    if (g_hash_table_remove(touches->sparse, block) &&
        (block->is_filling ||
         touches->next.peak_rss_bytes > MAX(touches->last.peak_rss_bytes, touches->next.rss_bytes)))
        touch_unseen(touches, block);
    touches->guessed_bytes -= block->fresh_bytes;
    uint64_t written_bytes = block->written_bytes;
    g_hash_table_remove(touches->blocks, GSIZE_TO_POINTER(address));
    return written_bytes;
}

void touches_note_small(Touches *touches, int64_t change_bytes)
{
    touches->grown_bytes += change_bytes;
}

uint64_t touches_note_mapping(Touches *touches, const Mapping *mapping)
{
    if (mapping->is_allocators || mapping->kind == MAPPING_UNMAP || mapping->kind == MAPPING_ADVISE)
        return 0;
    uint64_t bytes = 0;
    uint64_t limit = mapping->address + mapping->size_bytes;
    for (uint64_t start = mapping->address, end = limit; start < limit; start = end, end = limit)
        if (is_resident(&touches->next, start, &end) && !is_resident(&touches->last, start, &end))
            bytes += end - start;
    touches->grown_bytes += (int64_t)bytes;
    return bytes;
}

void touches_pass_reading(Touches *touches)
{
    GHashTableIter sparse;
    g_hash_table_iter_init(&sparse, touches->sparse);
    for (gpointer entry; g_hash_table_iter_next(&sparse, &entry, NULL);) {
        LargeBlock *block = entry;
        if (block->birth_reading != touches->reading_count)
            touch_seen(touches, block, false);
        if (block->written_bytes == block->size_bytes)
            g_hash_table_iter_remove(&sparse);
    }
    Snapshot spare = touches->last;
    touches->last = touches->next;
    touches->next = spare;
    touches->reading_count++;
    scout_ahead(touches);
}
