/* The C library's allocation functions. */
#include "preload/record/calls.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * The four most used hooks come in two parts. The first needs no stack frame. It jumps to the allocator for a
 * call that is not sampled, and to the second part for any other.
 */
static NEVER_INLINE void *watched_malloc(size_t size)
{
    RETURN_ALLOCATED(real.malloc(size), PLAIN(size));
}

EXPORTED void *malloc(size_t size)
{
    return sampler_skips(size) ? skipped.malloc(size) : watched_malloc(size);
}

static NEVER_INLINE void *watched_calloc(size_t count, size_t size)
{
    RETURN_ALLOCATED(real.calloc(count, size), PLAIN(count * size));
}

static NEVER_INLINE void *overflowing_calloc(size_t count, size_t size)
{
    RETURN_ALLOCATED(real.calloc(count, size), PLAIN(SIZE_MAX));
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes = 0;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &bytes)))
        return overflowing_calloc(count, size);
    return sampler_skips(bytes) ? skipped.calloc(count, size) : watched_calloc(count, size);
}

static NEVER_INLINE void *watched_realloc(void *block, size_t size)
{
    RETURN_REALLOCATED(real.realloc(block, size), block, PLAIN(size), size == 0, false);
}

EXPORTED void *realloc(void *block, size_t size)
{
    return sampled_blocks_exclude(block) && sampler_skips(size) ? skipped.realloc(block, size)
                                                                : watched_realloc(block, size);
}

static NEVER_INLINE void watched_free(void *block)
{
    /* The loader frees a module's record after unmapping it, and before it can load another in its place. */
    if (UNLIKELY(range_holds(real.loader, __builtin_return_address(0))))
        process_note_unloads();
    RETURN_FREED(real.free(block), block);
}

EXPORTED void free(void *block)
{
    if (sampled_blocks_exclude(block))
        real.free(block);
    else
        watched_free(block);
}

/* glibc's reallocarray calls realloc, so to hook both would give a block two chances to be sampled. */
EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total = 0;
    process_prepare();
    bool overflows = __builtin_mul_overflow(count, size, &total);
    if (overflows)
        record_failure(FAILURE_OF_BLOCK, SIZE_MAX, CALLER_REGISTERS);
    if (overflows || real.is_hidden)
        return REAL(reallocarray)(block, count, size);
    return realloc(block, total);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    RETURN_ALLOCATED_INTO(REAL(posix_memalign)(result, alignment, size), result, ALIGNED(size, alignment));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(aligned_alloc)(alignment, size), ALIGNED(size, alignment));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(memalign)(alignment, size), ALIGNED(size, alignment));
}

EXPORTED void *valloc(size_t size)
{
    RETURN_ALLOCATED(REAL(valloc)(size), ALIGNED(size, (size_t)getpagesize()));
}

EXPORTED void *pvalloc(size_t size)
{
    RETURN_ALLOCATED(REAL(pvalloc)(size), ALIGNED(size, (size_t)getpagesize()));
}

/* The allocator may lack these three, so they call free, which has the same effect. */
EXPORTED void cfree(void *block);
EXPORTED void free_sized(void *block, size_t size);
EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size);

/* If the program defines malloc and free itself, the block must go to its free. */
static void free_as_program_would(void *block)
{
    process_prepare();
    (real.is_hidden ? (void (*)(void *))lookup_earlier("free") : free)(block);
}

void cfree(void *block)
{
    free_as_program_would(block);
}

void free_sized(void *block, size_t size)
{
    (void)size;
    free_as_program_would(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free_as_program_would(block);
}

/* A program that wraps malloc itself often reaches glibc's by these names. */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void *__libc_malloc(size_t size);
EXPORTED void *__libc_calloc(size_t count, size_t size);
EXPORTED void *__libc_realloc(void *block, size_t size);
EXPORTED void *__libc_memalign(size_t alignment, size_t size);
EXPORTED void *__libc_valloc(size_t size);
EXPORTED void *__libc_pvalloc(size_t size);
EXPORTED void __libc_free(void *block);

void *__libc_malloc(size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_malloc)(size), PLAIN(size));
}

void *__libc_calloc(size_t count, size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_calloc)(count, size), PLAIN(array_bytes(count, size)));
}

void *__libc_realloc(void *block, size_t size)
{
    RETURN_REALLOCATED(REAL(__libc_realloc)(block, size), block, PLAIN(size), size == 0, false);
}

void *__libc_memalign(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_memalign)(alignment, size), ALIGNED(size, alignment));
}

void *__libc_valloc(size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_valloc)(size), ALIGNED(size, (size_t)getpagesize()));
}

void *__libc_pvalloc(size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_pvalloc)(size), ALIGNED(size, (size_t)getpagesize()));
}

void __libc_free(void *block)
{
    RETURN_FREED(REAL(__libc_free)(block), block);
}
// NOLINTEND(bugprone-reserved-identifier)
