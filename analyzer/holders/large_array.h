/* Arrays with an entry for each block. They are read at random, so with small pages most reads would miss the
 * TLB. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

/* Call it before the memory is first written. Returns its argument. */
static inline void *large_array_advise(void *array, size_t size_bytes)
{
    enum { HUGE_PAGE_BYTES = 2 << 20, PAGE_BYTES = 4096 };
    uintptr_t start = (uintptr_t)array & -(uintptr_t)PAGE_BYTES;
    if (size_bytes >= (size_t)2 * HUGE_PAGE_BYTES)
        madvise((void *)start, (uintptr_t)array + size_bytes - start, MADV_HUGEPAGE);
    return array;
}

/* Zeroed, and for g_free(). */
#define LARGE_ARRAY_NEW(type, count) ((type *)large_array_advise(g_new0(type, count), sizeof(type) * (count)))
