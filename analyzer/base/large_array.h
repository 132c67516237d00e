/*
 * Arrays with an entry for each block or stack. With small pages, most reads at random would miss the TLB,
 * and filling one would mostly be page faults.
 */
#pragma once

#include <glib.h>
#include <malloc.h>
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

/* For the whole of a block from g_malloc(), which keeps the advice as it grows. */
static inline void *large_array_advise_block(void *block)
{
    return large_array_advise(block, malloc_usable_size(block));
}

#define LARGE_ARRAY_RENEW(type, array, count) ((type *)large_array_advise_block(g_renew(type, array, count)))

/* Makes room for so many more elements, without writing to it. The array must not clear new ones. */
static inline void large_array_reserve(GArray *array, guint more_count)
{
    guint length = array->len;
    large_array_advise_block(g_array_set_size(array, length + more_count)->data);
    g_array_set_size(array, length);
}
