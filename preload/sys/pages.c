/* The recorder's memory. */
#include "preload/sys/pages.h"

#include "preload/format/addresses.h"
#include "preload/sys/kernel.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* What is always afforded is about what one busy thread needs. */
enum { ALWAYS_AFFORDED_BYTES = 14 << 20, LIMIT_PER_AFFORDED_BYTE = 16, REFUSALS_PER_READ = 256 };

size_t page_bytes;

static uintptr_t zone_start;
static size_t zone_bytes;
static _Atomic size_t zone_used_bytes;
static _Atomic ptrdiff_t mapped_bytes;
static _Atomic size_t limit_bytes = SIZE_MAX;

void pages_read_limits(void)
{
    struct rlimit space = {limit_bytes, RLIM_INFINITY};
    struct rlimit data = space;
    KERNEL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
    KERNEL(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    limit_bytes = space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
}

size_t pages_limit_bytes(void)
{
    return limit_bytes;
}

bool pages_can_afford(size_t more_bytes)
{
    static _Atomic unsigned refusal_count;
    if (mapped_bytes + (ptrdiff_t)more_bytes <=
        (ptrdiff_t)(ALWAYS_AFFORDED_BYTES + limit_bytes / LIMIT_PER_AFFORDED_BYTE))
        return true;
    /* The limit may have been raised from outside, or have been that of a vfork child. */
    if (++refusal_count % REFUSALS_PER_READ == 0)
        pages_read_limits();
    return false;
}

void pages_start(void)
{
    Zone zone = zone_of_recorder((uintptr_t)&zone_start);
    page_bytes = getauxval(AT_PAGESZ);
    zone_start = zone.start;
    zone_bytes = zone.size_bytes & -page_bytes;
    pages_read_limits();
}

/* The address is only a hint, so if the zone is taken we lose its benefits and nothing else. */
static void *map_in_zone(size_t bytes, int protection, int flags, int fd, uint64_t offset)
{
    size_t used = atomic_fetch_add(&zone_used_bytes, pages_round_up(bytes));
    long result = KERNEL(SYS_mmap, zone_start + used % zone_bytes, bytes, protection, flags, fd, offset);
    if (kernel_failed(result))
        return NULL;
    mapped_bytes += (ptrdiff_t)pages_round_up(bytes);
    return (void *)result;
}

void *pages_map(size_t bytes)
{
    void *pages =
        map_in_zone(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* Most of these pages stay untouched, and a huge page would make them resident. */
    if (pages)
        KERNEL(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

void *pages_reserve(size_t bytes)
{
    return map_in_zone(bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes)
{
    void *place = pages_reserve(new_bytes);
    if (!place)
        return NULL;
    if (!kernel_failed(
            KERNEL(SYS_mremap, pages, old_bytes, new_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place))) {
        mapped_bytes -= (ptrdiff_t)pages_round_up(old_bytes);
        return place;
    }
    pages_unmap(place, new_bytes);
    return NULL;
}

void *pages_map_shared(int fd, uint64_t offset, size_t bytes)
{
    return map_in_zone(bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);
}

const void *pages_map_to_read(int fd, size_t bytes)
{
    return map_in_zone(bytes, PROT_READ, MAP_PRIVATE, fd, 0);
}

void pages_unmap(void *pages, size_t bytes)
{
    if (pages && bytes && KERNEL(SYS_munmap, pages, bytes) == 0 && pages_are_ours((uintptr_t)pages))
        mapped_bytes -= (ptrdiff_t)pages_round_up(bytes);
}

static size_t zone_reach_bytes(void)
{
    size_t used = zone_used_bytes;
    return used < zone_bytes ? used : zone_bytes;
}

bool pages_are_ours(uintptr_t address)
{
    return address - zone_start < zone_reach_bytes();
}

bool pages_are_below(uintptr_t address)
{
    return address >= zone_start + zone_reach_bytes();
}

void *page_array_reserve(PageArray *array, size_t more_bytes)
{
    if (array->used_bytes + more_bytes > array->capacity_bytes) {
        size_t capacity_bytes = array->data ? array->capacity_bytes * 2 : 4 * page_bytes;
        char *data = array->data ? pages_remap(array->data, array->capacity_bytes, capacity_bytes)
                                 : pages_map(capacity_bytes);
        if (!data)
            return NULL;
        array->data = data;
        array->capacity_bytes = capacity_bytes;
    }
    return array->data + array->used_bytes;
}

void page_array_free(PageArray *array)
{
    pages_unmap(array->data, array->capacity_bytes);
    *array = (PageArray){0};
}
