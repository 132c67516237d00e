/* Arrays with an entry for each block or stack. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/*
 * For one that is read at random, where with small pages most reads would miss the TLB. Call it before the
 * memory is first written. Returns its argument.
 */
static inline void *large_array_advise(void *array, size_t size_bytes)
{
    enum { PAGE_BYTES = 4096 };
    uintptr_t start = (uintptr_t)array & -(uintptr_t)PAGE_BYTES;
    if (size_bytes >= (size_t)2 * HUGE_PAGE_BYTES)
        madvise((void *)start, (uintptr_t)array + size_bytes - start, MADV_HUGEPAGE);
    return array;
}

/* Zeroed, and for g_free(). */
#define LARGE_ARRAY_NEW(type, count) ((type *)large_array_advise(g_new0(type, count), sizeof(type) * (count)))

/*
 * For one that is about to be filled in order: maps its pages in one call, in place of a fault for each. Huge
 * pages would cost several times as much where a virtual machine has given its free ones back to the host.
 */
static inline void *large_array_populate(void *array, size_t size_bytes)
{
    enum { LEAST_BYTES = 1 << 20, PAGE_BYTES = 4096 };
    uintptr_t start = (uintptr_t)array & -(uintptr_t)PAGE_BYTES;
    if (size_bytes >= LEAST_BYTES)
        madvise((void *)start, (uintptr_t)array + size_bytes - start, MADV_POPULATE_WRITE);
    return array;
}

/* As g_free(), but its pages go back to the kernel even if it lies amid smaller blocks that stay. */
static inline void large_array_free(void *array, size_t size_bytes)
{
    enum { LEAST_BYTES = 1 << 20, MARGIN_BYTES = 64 << 10 };
    uintptr_t start = ((uintptr_t)array + MARGIN_BYTES - 1) & -(uintptr_t)MARGIN_BYTES;
    if (size_bytes >= LEAST_BYTES)
        madvise((void *)start, ((uintptr_t)array + size_bytes - start) & -(uintptr_t)MARGIN_BYTES,
                MADV_DONTNEED);
    g_free(array);
}

#define FILLED_ARRAY_NEW(type, count)                                                                        \
    ((type *)large_array_populate(g_new0(type, count), sizeof(type) * (count)))
