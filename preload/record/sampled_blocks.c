/* The addresses of the live blocks that were sampled. */
#include "preload/record/sampled_blocks.h"

#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <sys/mman.h>

enum { FILTER_SIZE = 1 << 21 };

/*
 * A full bucket spills into the next table, which has four times the buckets. All hold 20 million blocks. The
 * first is small, because each page that a sample is the first to touch costs far more than the sample.
 */
enum { FIRST_TABLE_BITS = 8, TABLE_COUNT = 7, BUCKET_SIZE = 15 };

typedef struct {
    const void *_Atomic blocks[BUCKET_SIZE];
    _Atomic size_t spilled_count; /* of its blocks that lie in later tables, or found no room at all */
} Bucket;

static _Atomic uint8_t never_zero = 1;
static _Atomic uint8_t *counts;
static Bucket *_Atomic tables[TABLE_COUNT];

BlockFilter block_filter = {&never_zero, 0};

static unsigned table_bits(size_t level)
{
    return FIRST_TABLE_BITS + 2 * (unsigned)level;
}

static bool make_table(size_t level)
{
    if (tables[level])
        return true;
    Bucket *none = NULL;
    Bucket *table = pages_map(sizeof(Bucket) << table_bits(level));
    if (table && !atomic_compare_exchange_strong(&tables[level], &none, table))
        pages_unmap(table, sizeof(Bucket) << table_bits(level));
    return tables[level];
}

bool sampled_blocks_start(bool is_sampling)
{
    /* Other threads may be reading the filter, so the mask never covers more than its counts. */
    block_filter.mask = 0;
    COMPILER_BARRIER();
    for (size_t level = 0; level < TABLE_COUNT && tables[level]; level++)
        KERNEL(SYS_madvise, tables[level], sizeof(Bucket) << table_bits(level), MADV_DONTNEED);
    if (counts) {
        KERNEL(SYS_madvise, counts, FILTER_SIZE, MADV_DONTNEED);
        counts[0] = !is_sampling;
    }
    if (!is_sampling)
        return true;
    counts = counts ? counts : pages_map(FILTER_SIZE);
    if (!counts || !make_table(0))
        return false;
    block_filter.counts = counts;
    atomic_thread_fence(memory_order_seq_cst);
    block_filter.mask = FILTER_SIZE - 1;
    return true;
}

static Bucket *bucket_of(const void *block, size_t level)
{
    return &tables[level][(uintptr_t)block * GOLDEN_FACTOR >> (64 - table_bits(level))];
}

/* A count that has reached its limit stays there. That costs its blocks a look into the set, and no more. */
static void change_filter(const void *block, int change)
{
    _Atomic uint8_t *count = &counts[sampled_blocks_index(block, FILTER_SIZE - 1)];
    uint8_t value = *count;
    while (value < UINT8_MAX && !atomic_compare_exchange_weak(count, &value, (uint8_t)(value + change)))
        continue;
}

static bool replace(Bucket *bucket, const void *old, const void *new)
{
    for (size_t i = 0; i < BUCKET_SIZE; i++) {
        const void *expected = old;
        if (atomic_load_explicit(&bucket->blocks[i], memory_order_relaxed) == old &&
            atomic_compare_exchange_strong(&bucket->blocks[i], &expected, new))
            return true;
    }
    return false;
}

void sampled_blocks_add(const void *block)
{
    change_filter(block, 1);
    for (size_t level = 0; level < TABLE_COUNT && make_table(level); level++) {
        Bucket *bucket = bucket_of(block, level);
        if (replace(bucket, NULL, block))
            return;
        bucket->spilled_count++;
    }
}

bool sampled_blocks_has(const void *block)
{
    for (size_t level = 0; level < TABLE_COUNT && tables[level]; level++) {
        Bucket *bucket = bucket_of(block, level);
        if (replace(bucket, block, block))
            return true;
        if (!bucket->spilled_count)
            break;
    }
    return false;
}

bool sampled_blocks_take(const void *block)
{
    if (sampled_blocks_exclude(block))
        return false;
    for (size_t level = 0; level < TABLE_COUNT && tables[level]; level++) {
        Bucket *bucket = bucket_of(block, level);
        if (replace(bucket, block, NULL)) {
            while (level--)
                bucket_of(block, level)->spilled_count--;
            change_filter(block, -1);
            return true;
        }
        if (!bucket->spilled_count)
            return false;
    }
    return true;
}
