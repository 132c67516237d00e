/* A small table by page, in which a later sample replaces an earlier one. */
#include "preload/record/inner_blocks.h"

#include "preload/format/events.h"
#include "preload/record/sampled_blocks.h"

enum { HINT_BITS = 9, HINT_PAGE_SHIFT = 12 };

/* Two threads may mix their halves, which costs at most one needless record. */
typedef struct {
    _Atomic uintptr_t start;
    _Atomic uintptr_t end;
} Hint;

static Hint hints[1 << HINT_BITS];

static Hint *hint_at(uintptr_t address)
{
    return &hints[(address >> HINT_PAGE_SHIFT) * GOLDEN_FACTOR >> (64 - HINT_BITS)];
}

void inner_blocks_expect(uintptr_t address, size_t size)
{
    uintptr_t start = raw_plain_address(address);
    /* A pool may fill a chunk from either end, and may keep a header there. */
    for (size_t half = 0; half <= 2 && raw_block_can_lend(address, size); half++) {
        Hint *hint = hint_at(start + (size - 1) / 2 * half);
        atomic_store_explicit(&hint->start, start, memory_order_relaxed);
        atomic_store_explicit(&hint->end, start + size, memory_order_relaxed);
    }
}

/* Only a smaller block counts. Else one that is freed and made again would be recorded every time. */
static bool take_hint(Hint *hint, uintptr_t start, size_t size)
{
    uintptr_t outer_start = atomic_load_explicit(&hint->start, memory_order_relaxed);
    uintptr_t outer_end = atomic_load_explicit(&hint->end, memory_order_relaxed);
    if (start < outer_start || start + size > outer_end || size >= outer_end - outer_start)
        return false;
    atomic_store_explicit(&hint->end, 0, memory_order_relaxed);
    return true;
}

/* 0 if no recorded block starts there. */
static uintptr_t find_innermost(uintptr_t address)
{
    if (sampled_blocks_exclude((const void *)address))
        return 0;
    for (uintptr_t name = address | RAW_ADDRESS_LEVELS; name >= address; name -= RAW_ADDRESS_LEVEL_STEP)
        if (sampled_blocks_has((const void *)name))
            return name;
    return 0;
}

uintptr_t inner_blocks_name_new(uintptr_t address, size_t size)
{
    uintptr_t start = raw_plain_address(address);
    bool is_expected =
        take_hint(hint_at(start), start, size) || take_hint(hint_at(start + size - 1), start, size);
    /* Unrecorded, this block's free would be taken for that of the one that starts at the same place. */
    uintptr_t outer = find_innermost(address);
    if (outer)
        return (outer & RAW_ADDRESS_LEVELS) == RAW_ADDRESS_LEVELS ? outer : outer + RAW_ADDRESS_LEVEL_STEP;
    return is_expected ? address + RAW_ADDRESS_LEVEL_STEP : address;
}

uintptr_t inner_blocks_name_live(uintptr_t address)
{
    uintptr_t name = find_innermost(address);
    return name ? name : address;
}
