/* The addresses of the live blocks that were sampled. */
#include "preload/record/sampled_blocks.h"

#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <sys/mman.h>

/* Buckets seldom overflow below 64,000 blocks, which is 32 GiB of heap at the usual interval. */
enum { FILTER_SIZE = 1 << 15, BUCKET_BITS = 14, BUCKET_SIZE = 16 };

typedef struct {
    _Atomic uint8_t counts[FILTER_SIZE];
    atomic_bool has_overflowed[1 << BUCKET_BITS];
    const void *_Atomic buckets[1 << BUCKET_BITS][BUCKET_SIZE];
} Set;

static _Atomic uint8_t never_zero = 1;
static Set *set;

BlockFilter block_filter = {&never_zero, 0};

bool sampled_blocks_start(bool is_sampling)
{
    /* Other threads may be reading the filter, so the mask never covers more than the counts that go with it.
     */
    block_filter.mask = 0;
    COMPILER_BARRIER();
    if (set) {
        KERNEL(SYS_madvise, set, sizeof *set, MADV_DONTNEED);
        set->counts[0] = !is_sampling;
    }
    if (!is_sampling)
        return true;
    set = set ? set : pages_map(sizeof *set);
    if (!set)
        return false;
    block_filter.counts = set->counts;
    atomic_thread_fence(memory_order_seq_cst);
    block_filter.mask = FILTER_SIZE - 1;
    return true;
}

static size_t bucket_of(const void *block)
{
    return (uintptr_t)block * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS);
}

/* A count that has reached its limit stays there. */
static void change_count(const void *block, int change)
{
    _Atomic uint8_t *count = sampled_blocks_count(block);
    uint8_t value = *count;
    while (value < UINT8_MAX && !atomic_compare_exchange_weak(count, &value, (uint8_t)(value + change)))
        continue;
}

static bool replace(const void *block, const void *old, const void *new)
{
    const void *_Atomic *bucket = set->buckets[bucket_of(block)];
    for (size_t i = 0; i < BUCKET_SIZE; i++) {
        const void *expected = old;
        if (atomic_load_explicit(&bucket[i], memory_order_relaxed) == old &&
            atomic_compare_exchange_strong(&bucket[i], &expected, new))
            return true;
    }
    return false;
}

void sampled_blocks_add(const void *block)
{
    change_count(block, 1);
    if (!replace(block, NULL, block))
        set->has_overflowed[bucket_of(block)] = true;
}

bool sampled_blocks_take(const void *block)
{
    if (sampled_blocks_exclude(block))
        return false;
    if (!replace(block, block, NULL))
        return set->has_overflowed[bucket_of(block)];
    change_count(block, -1);
    return true;
}
