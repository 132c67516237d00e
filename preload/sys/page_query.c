/* Finds the resident pages. mincore is faster than pagemap, but is forbidden or wrong more often. */
#include "preload/sys/page_query.h"

#include "preload/format/addresses.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <sys/mman.h>

typedef enum { UNTESTED, TRUTHFUL, UNTRUTHFUL } Trust;
typedef bool (*Method)(const PageQuery *query, uintptr_t start, size_t count, uint8_t *states);

static bool ask_mincore(const PageQuery *query, uintptr_t start, size_t count, uint8_t *states)
{
    (void)query;
    return KERNEL(SYS_mincore, start, count * page_bytes, states) == 0;
}

static bool ask_pagemap(const PageQuery *query, uintptr_t start, size_t count, uint8_t *states)
{
    uint64_t entries[PAGE_QUERY_MAX_PAGES];
    long size_bytes = (long)(count * sizeof *entries);
    if (KERNEL(SYS_pread64, query->pagemap.fd, entries, size_bytes, start / page_bytes * sizeof *entries) !=
        size_bytes)
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = (uint8_t)((entries[i] >> PAGEMAP_PRESENT_BIT) * PAGE_RESIDENT |
                              (entries[i] >> PAGEMAP_FILE_BIT & 1) * PAGE_OF_FILE);
    return true;
}

/*
 * gVisor's mincore calls every page resident. So the method is asked about a page of this stack and about one
 * that nobody can have touched, even under mlockall. A test that cannot be made is tried again next time.
 */
static bool is_truthful(const PageQuery *query, Method ask, Trust *trust)
{
    static void *untouched;
    if (!untouched)
        untouched = pages_reserve(page_bytes);
    uint8_t of_stack = 0;
    uint8_t of_untouched = PAGE_RESIDENT;
    if (*trust == UNTESTED && untouched && ask(query, (uintptr_t)&of_stack & -page_bytes, 1, &of_stack) &&
        ask(query, (uintptr_t)untouched, 1, &of_untouched))
        *trust = of_stack & ~of_untouched & PAGE_RESIDENT ? TRUTHFUL : UNTRUTHFUL;
    return *trust == TRUTHFUL;
}

/* The file is closed to a process that is not dumpable, such as one that has changed its user. */
static bool has_pagemap(PageQuery *query)
{
    static Trust trust;
    if (!query->has_tried_pagemap && proc_file_open(&query->pagemap, "/proc/thread-self/pagemap"))
        is_truthful(query, ask_pagemap, &trust);
    query->has_tried_pagemap = true;
    return query->pagemap.fd >= 0 && trust == TRUTHFUL;
}

PageQuery page_query_begin(bool is_filtered)
{
    static Trust trust;
    PageQuery query = {.pagemap.fd = -1};
    query.may_use_mincore = !is_filtered && is_truthful(&query, ask_mincore, &trust);
    return query;
}

bool page_query_knows_mapped(PageQuery *query)
{
    return has_pagemap(query);
}

bool page_query_end(const PageQuery *query)
{
    return query->pagemap.fd < 0 || proc_file_close(&query->pagemap);
}

bool page_query_mapped(PageQuery *query, uintptr_t start, size_t count, uint8_t *states)
{
    return has_pagemap(query) && ask_pagemap(query, start, count, states);
}

/* mincore also fails if a part of the range has been unmapped since it was listed. pagemap does not mind. */
bool page_query_resident(PageQuery *query, uintptr_t start, size_t count, bool is_file, uint8_t *states)
{
    bool prefers_mincore = query->may_use_mincore && (!is_file || !has_pagemap(query));
    return (prefers_mincore && ask_mincore(query, start, count, states)) ||
           page_query_mapped(query, start, count, states);
}

bool page_query_skip_absent(PageQuery *query, uintptr_t *start, uintptr_t end)
{
    PageScanRun found = {.start = end};
    PageScan scan = {.size_bytes = sizeof scan,
                     .start = *start,
                     .end = end,
                     .found = &found,
                     .most_runs = 1,
                     .most_pages = 1,
                     .required_categories = CATEGORY_PRESENT,
                     .reported_categories = CATEGORY_PRESENT};
    query->cannot_skip = query->cannot_skip || !has_pagemap(query) ||
                         KERNEL(SYS_ioctl, query->pagemap.fd, SCAN_PAGES, &scan) < 0 || !scan.reached;
    if (!query->cannot_skip)
        *start = found.start;
    return !query->cannot_skip;
}
