/* The C library's allocation functions. */
#include "preload/record/calls.h"
#include "preload/sys/real.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

EXPORTED void *malloc(size_t size)
{
    RETURN_ALLOCATED(real.malloc(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    RETURN_ALLOCATED(real.calloc(count, size), count * size);
}

EXPORTED void *realloc(void *block, size_t size)
{
    RETURN_REALLOCATED(real.realloc(block, size), block, size, size == 0);
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    RETURN_REALLOCATED(REAL(reallocarray)(block, count, size), block, count * size, count == 0 || size == 0);
}

EXPORTED void free(void *block)
{
    /* The loader frees a module's record after unmapping it, and before it can load another in its place. */
    if (UNLIKELY(range_holds(real.loader, __builtin_return_address(0))))
        process_note_unloads();
    RETURN_FREED(real.free(block), block);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    Lane *lane = gate_enter();
    if (!lane)
        return REAL(posix_memalign)(result, alignment, size);
    gate_before_call(lane);
    int error = REAL(posix_memalign)(result, alignment, size);
    record_allocation(lane, error ? NULL : *result, size, CALLER_REGISTERS);
    return error;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(aligned_alloc)(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(memalign)(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
    RETURN_ALLOCATED(REAL(valloc)(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
    RETURN_ALLOCATED(REAL(pvalloc)(size), size);
}

/* These three may be missing from the allocator, and free does the same. */
EXPORTED void cfree(void *block);
EXPORTED void free_sized(void *block, size_t size);
EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size);

void cfree(void *block)
{
    free(block);
}

void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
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
    RETURN_ALLOCATED(REAL(__libc_malloc)(size), size);
}

void *__libc_calloc(size_t count, size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_calloc)(count, size), count * size);
}

void *__libc_realloc(void *block, size_t size)
{
    RETURN_REALLOCATED(REAL(__libc_realloc)(block, size), block, size, size == 0);
}

void *__libc_memalign(size_t alignment, size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_memalign)(alignment, size), size);
}

void *__libc_valloc(size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_valloc)(size), size);
}

void *__libc_pvalloc(size_t size)
{
    RETURN_ALLOCATED(REAL(__libc_pvalloc)(size), size);
}

void __libc_free(void *block)
{
    RETURN_FREED(REAL(__libc_free)(block), block);
}
// NOLINTEND(bugprone-reserved-identifier)
