/* Mappings and the break. A range is recorded after it is gained and before it is given up. */
#include "preload/hooks/mmap.h"

#include "preload/record/mappings.h"
#include "preload/sys/deep.h"
#include "preload/sys/kernel.h"
#include "preload/sys/real.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

static void record(MappingKind kind, const void *start, size_t size, uint64_t detail, Registers caller)
{
    record_mapping(
        (MappingRecord){.kind = kind, .address = (uintptr_t)start, .size_bytes = size, .detail = detail},
        caller);
}

static void record_refusal(int error, size_t size, Registers caller)
{
    if (error == ENOMEM)
        record_mapping_failure(size, caller);
}

static void after_mmap(const void *result, size_t size, int flags, Registers caller)
{
    if (result != MAP_FAILED)
        record(MAPPING_MAP, result, size, (unsigned)flags, caller);
    /* Programs ask for huge pages on the chance that some are set aside, and then do without. */
    else if (!(flags & MAP_HUGETLB))
        record_refusal(errno, size, caller);
}

/* This comes before the call, so it leaves out what will fail: no size, or an address inside a page. */
static void before_munmap(const void *address, size_t size, Registers caller)
{
    if (size && (uintptr_t)address % (uintptr_t)getpagesize() == 0)
        record(MAPPING_UNMAP, address, size, 0, caller);
}

static void after_mremap(const void *result, const void *address, size_t old_size, size_t size, int flags,
                         Registers caller)
{
    if (result != MAP_FAILED) {
        record(MAPPING_UNMAP, address, flags & MREMAP_DONTUNMAP ? 0 : old_size, 0, caller);
        record(MAPPING_REMAP, result, size, (uintptr_t)address, caller);
    } else if (flags & MREMAP_MAYMOVE) {
        /* Without that flag, ENOMEM only says that the next pages are taken. */
        record_refusal(errno, size, caller);
    }
}

static void after_break(const char *old, const char *wanted, bool has_moved, Registers caller)
{
    uintptr_t from = (uintptr_t)old;
    uintptr_t to = (uintptr_t)wanted;
    if (to > from && has_moved)
        record(MAPPING_BREAK, old, to - from, 0, caller);
    else if (to > from)
        record_refusal(ENOMEM, to - from, caller);
    else if (to && to < from && has_moved)
        record(MAPPING_UNMAP, wanted, from - to, 0, caller);
}

static void after_shmat(const void *result, int id, Registers caller)
{
    struct shmid_ds segment = {0};
    if ((result == MAP_FAILED && errno != ENOMEM) || KERNEL(SYS_shmctl, id, IPC_STAT, &segment) != 0)
        return;
    if (result != MAP_FAILED)
        record(MAPPING_SEGMENT, result, segment.shm_segsz, (unsigned)id, caller);
    else
        record_refusal(ENOMEM, segment.shm_segsz, caller);
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *result = REAL(mmap)(address, size, protection, flags, fd, offset);
    after_mmap(result, size, flags, CALLER_REGISTERS);
    return result;
}

EXPORTED void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
    before_munmap(address, size, CALLER_REGISTERS);
    return REAL(munmap)(address, size);
}

EXPORTED void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *result = REAL(mremap)(address, old_size, size, flags, wanted);
    after_mremap(result, address, old_size, size, flags, CALLER_REGISTERS);
    return result;
}

EXPORTED int madvise(void *address, size_t size, int advice)
{
    int result = REAL(madvise)(address, size, advice);
    if (result == 0)
        record(MAPPING_ADVISE, address, size, (unsigned)advice, CALLER_REGISTERS);
    return result;
}

EXPORTED void *shmat(int id, const void *address, int flags)
{
    void *result = REAL(shmat)(id, address, flags);
    after_shmat(result, id, CALLER_REGISTERS);
    return result;
}

EXPORTED int shmdt(const void *address)
{
    record(MAPPING_DETACH, address, 0, 0, CALLER_REGISTERS);
    return REAL(shmdt)(address);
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
    if (old != (char *)-1)
        after_break(old, old + change, true, CALLER_REGISTERS);
    else if (change > 0)
        record_refusal(errno, (size_t)change, CALLER_REGISTERS);
    return old;
}

EXPORTED int brk(void *wanted)
{
    char *old = REAL(sbrk)(0);
    int result = REAL(brk)(wanted);
    after_break(old, wanted, result == 0, CALLER_REGISTERS);
    return result;
}

long mapping_system_call(long number, const long *words, Registers caller)
{
    const void *address = (const void *)words[0];
    /* libc's idea of the break does not follow this call, so we ask the kernel. */
    long old_break = number == SYS_brk && address ? KERNEL(SYS_brk, 0) : 0;
    if (number == SYS_munmap)
        before_munmap(address, (size_t)words[1], caller);
    else if (number == SYS_shmdt)
        record(MAPPING_DETACH, address, 0, 0, caller);
    long result = REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_mmap)
        after_mmap((const void *)result, (size_t)words[1], (int)words[3], caller);
    else if (number == SYS_mremap)
        after_mremap((const void *)result, address, (size_t)words[1], (size_t)words[2], (int)words[3],
                     caller);
    else if (number == SYS_madvise && result == 0)
        record(MAPPING_ADVISE, address, (size_t)words[1], (unsigned)words[2], caller);
    else if (number == SYS_shmat)
        after_shmat((const void *)result, (int)words[0], caller);
    else if (old_break > 0)
        after_break((const char *)old_break, address, result == words[0], caller);
    return result;
}
