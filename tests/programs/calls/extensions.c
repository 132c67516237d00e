// Fails in, and asks for alignments through, the entry points of whichever allocator is preloaded.
#include <stddef.h>

#define WEAK __attribute__((weak))
WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void *mi_malloc_aligned(size_t size, size_t alignment);
WEAK void *mi_realloc_aligned(void *block, size_t size, size_t alignment);
WEAK void *mi_calloc(size_t count, size_t size);
WEAK void *mi_expand(void *block, size_t size);
WEAK void *mi_new_nothrow(size_t size);
WEAK int mi_reallocarr(void *place, size_t count, size_t size);
WEAK void *tc_memalign(size_t alignment, size_t size);
WEAK void *tc_new_nothrow(size_t size, const void *tag);
WEAK int tc_posix_memalign(void **place, size_t alignment, size_t size);

static const size_t huge = 1000000000000000;
static void *volatile kept;

int main(void)
{
    void *block = NULL;
    if (mallocx) {
        block = mallocx(100, 7);         // ALIGNED 1 128 jemalloc
        block = rallocx(block, 5000, 9); // ALIGNED 1 512 jemalloc
        kept = mallocx(100, 0x40);
        kept = mallocx(huge, 0);        // FAILS 1 1000000000000000 jemalloc
        kept = rallocx(block, huge, 0); // FAILS 1 1000000000000000 jemalloc
        xallocx(block, huge, 0, 0);
    } else if (mi_calloc) {
        block = mi_malloc_aligned(100, 128);          // ALIGNED 1 128 mimalloc
        block = mi_realloc_aligned(block, 5000, 512); // ALIGNED 1 512 mimalloc
        kept = mi_calloc(huge, huge);                 // FAILS 1 9223372036854775807 mimalloc
        kept = mi_new_nothrow(huge);                  // FAILS 1 1000000000000000 mimalloc
        mi_reallocarr(&block, huge, 1);               // FAILS 1 1000000000000000 mimalloc
        kept = mi_expand(block, huge);
    } else {
        kept = tc_memalign(128, 100);        // ALIGNED 1 128 tcmalloc
        kept = tc_new_nothrow(huge, &block); // FAILS 1 1000000000000000 tcmalloc
        tc_posix_memalign(&block, 64, huge); // FAILS 1 1000000000000000 tcmalloc
    }
    return 0;
}
