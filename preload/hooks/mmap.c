/* Mappings and the break. A range is recorded after it is gained and before it is given up. */
#include "preload/record/mappings.h"
#include "preload/sys/deep.h"
#include "preload/sys/real.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORD(what, start, size, more)                                                                      \
    record_mapping((MappingRecord){.kind = (what),                                                           \
                                   .address = (uintptr_t)(start),                                            \
                                   .size_bytes = (size),                                                     \
                                   .detail = (uint64_t)(more)},                                              \
                   CALLER_REGISTERS)

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *result = REAL(mmap)(address, size, protection, flags, fd, offset);
    if (result != MAP_FAILED)
        RECORD(MAPPING_MAP, result, size, (unsigned)flags);
    return result;
}

EXPORTED void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
    /* We record before the call, so we leave out what will fail: no size, or an address inside a page. */
    if (size && (uintptr_t)address % (uintptr_t)getpagesize() == 0)
        RECORD(MAPPING_UNMAP, address, size, 0);
    return REAL(munmap)(address, size);
}

EXPORTED void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *result = REAL(mremap)(address, old_size, size, flags, wanted);
    if (result != MAP_FAILED) {
        RECORD(MAPPING_UNMAP, address, flags & MREMAP_DONTUNMAP ? 0 : old_size, 0);
        RECORD(MAPPING_REMAP, result, size, (uintptr_t)address);
    }
    return result;
}

EXPORTED int madvise(void *address, size_t size, int advice)
{
    int result = REAL(madvise)(address, size, advice);
    if (result == 0)
        RECORD(MAPPING_ADVISE, address, size, (unsigned)advice);
    return result;
}

/*
 * The kernel counts our pages against the program's limit on locked memory. If the call fails for that, we
 * give back what we can and try again, even if the log then has to stop.
 */
EXPORTED int mlockall(int flags)
{
    int saved_errno = errno;
    int result = REAL(mlockall)(flags);
    if (result == 0 || errno != ENOMEM)
        return result;
    deep_release();
    errno = saved_errno;
    return REAL(mlockall)(flags);
}

EXPORTED void *sbrk(intptr_t change)
{
    char *old = REAL(sbrk)(change);
    if (old != (char *)-1 && change > 0)
        RECORD(MAPPING_BREAK, old, (size_t)change, 0);
    else if (old != (char *)-1 && change < 0)
        RECORD(MAPPING_UNMAP, old + change, (size_t)-change, 0);
    return old;
}

EXPORTED int brk(void *wanted)
{
    char *old = REAL(sbrk)(0);
    char *end = wanted;
    int result = REAL(brk)(wanted);
    if (result == 0 && end > old)
        RECORD(MAPPING_BREAK, old, (size_t)(end - old), 0);
    else if (result == 0 && end && end < old)
        RECORD(MAPPING_UNMAP, end, (size_t)(old - end), 0);
    return result;
}
