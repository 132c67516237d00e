/* Reads /proc/PID/pagemap, by PAGEMAP_SCAN where the kernel has it, which skips what is absent. */
#include "companion/watch/pagemap.h"

#include "preload/format/addresses.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { WINDOW_PAGES = 512, RUNS_PER_SCAN = 512, SCAN_BYTES = 256 << 20, MOST_RUNS = 1 << 18 };

/* A larger region is a reservation, which would take seconds to ask about, even where gaps are skipped. */
#define MOST_REGION_BYTES ((uint64_t)1 << 40)
#define MOST_UNSCANNED_BYTES ((uint64_t)64 << 30)

struct Pagemap {
    int fd;
    uint64_t page_bytes;
    bool cannot_scan;
    bool has_failed;
    uint64_t first_page; /* of the window */
    uint64_t page_count;
    uint64_t window[WINDOW_PAGES];
};

Pagemap *pagemap_open(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Pagemap *pagemap = g_new0(Pagemap, 1);
    pagemap->fd = fd;
    pagemap->page_bytes = (uint64_t)getpagesize();
    return pagemap;
}

void pagemap_close(Pagemap *pagemap)
{
    if (pagemap)
        close(pagemap->fd);
    g_free(pagemap);
}

PageKind pagemap_page(Pagemap *pagemap, uint64_t address)
{
    uint64_t page = address / pagemap->page_bytes;
    if (!pagemap->has_failed && page - pagemap->first_page >= pagemap->page_count) {
        ssize_t size_bytes =
            pread(pagemap->fd, pagemap->window, sizeof pagemap->window, (off_t)(page * sizeof(uint64_t)));
        pagemap->has_failed = size_bytes < (ssize_t)sizeof(uint64_t);
        pagemap->first_page = page;
        pagemap->page_count = (uint64_t)size_bytes / sizeof(uint64_t);
    }
    uint64_t entry = pagemap->has_failed ? 0 : pagemap->window[page - pagemap->first_page];
    if (!(entry >> PAGEMAP_PRESENT_BIT & 1))
        return entry >> PAGEMAP_SWAPPED_BIT & 1 && !(entry >> PAGEMAP_GUARD_BIT & 1) ? PAGE_SWAPPED
                                                                                     : PAGE_ABSENT;
    if (entry >> PAGEMAP_FILE_BIT & 1)
        return PAGE_OF_FILE;
    return entry >> PAGEMAP_EXCLUSIVE_BIT & 1 ? PAGE_EXCLUSIVE : PAGE_COMMON;
}

void pagemap_renew(Pagemap *pagemap)
{
    pagemap->page_count = 0;
    pagemap_page(pagemap, 0);
}

uint64_t pagemap_skip_absent(Pagemap *pagemap, uint64_t start, uint64_t end)
{
    PageScanRun found;
    PageScan request = {.size_bytes = sizeof request,
                        .start = start,
                        .end = end,
                        .found = &found,
                        .most_runs = 1,
                        .most_pages = 1,
                        .any_categories = CATEGORY_PRESENT | CATEGORY_SWAPPED,
                        .reported_categories = CATEGORY_PRESENT};
    int count = pagemap->cannot_scan ? -1 : ioctl(pagemap->fd, SCAN_PAGES, &request);
    pagemap->cannot_scan = count < 0;
    return count < 0 ? start : count ? found.start : end;
}

bool pagemap_has_failed(const Pagemap *pagemap)
{
    return pagemap->has_failed;
}

static void add_pages(GArray *runs, const Region *region, uint64_t start, uint64_t end)
{
    PageRun *last = runs->len ? &g_array_index(runs, PageRun, runs->len - 1) : NULL;
    if (last && start > region->start && last->address + last->size_bytes == start)
        last->size_bytes += end - start;
    else
        g_array_append_val(runs, ((PageRun){start, end - start, region->kind}));
}

/* Returns how far it got. The page of zeroes, which backs memory that was only read, is not in RSS. */
static uint64_t scan(Pagemap *pagemap, const Region *region, GArray *runs)
{
    uint64_t address = region->start;
    while (!pagemap->cannot_scan && address < region->end && runs->len < MOST_RUNS) {
        PageScanRun found[RUNS_PER_SCAN];
        PageScan request = {.size_bytes = sizeof request,
                            .start = address,
                            .end = MIN(region->end, address + SCAN_BYTES),
                            .found = found,
                            .most_runs = RUNS_PER_SCAN,
                            .inverted_categories = CATEGORY_ZERO_PAGE,
                            .required_categories = CATEGORY_PRESENT | CATEGORY_ZERO_PAGE,
                            .reported_categories = CATEGORY_PRESENT};
        int count = ioctl(pagemap->fd, SCAN_PAGES, &request);
        pagemap->cannot_scan = count < 0 || request.reached <= address;
        if (pagemap->cannot_scan)
            break;
        for (int i = 0; i < count; i++)
            add_pages(runs, region, found[i].start, found[i].end);
        /* Some kernels say that they stopped before the end of what they report. */
        address = MAX(request.reached, count ? found[count - 1].end : 0);
    }
    return address;
}

static bool list_region(Pagemap *pagemap, const Region *region, GArray *runs)
{
    if (region->end - region->start > MOST_REGION_BYTES)
        return false;
    uint64_t address = scan(pagemap, region, runs);
    if (region->end - address > MOST_UNSCANNED_BYTES)
        return false;
    for (; address < region->end && runs->len < MOST_RUNS && !pagemap->has_failed;
         address += pagemap->page_bytes)
        if (pagemap_page(pagemap, address) > PAGE_SWAPPED)
            add_pages(runs, region, address, address + pagemap->page_bytes);
    return address == region->end;
}

GArray *pagemap_list(Pagemap *pagemap, const GArray *regions, bool has_amounts)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(PageRun));
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        const SmapsEntry *entry = region->entry;
        if (!region->is_listed || (has_amounts && !entry->rss_bytes))
            continue;
        if (entry->rss_bytes == entry->end - entry->start)
            add_pages(runs, region, region->start, region->end);
        else if (!list_region(pagemap, region, runs))
            return NULL;
    }
    /* A scan of an address space that is gone finds nothing, and does not fail. */
    pagemap_renew(pagemap);
    return pagemap->has_failed ? NULL : g_steal_pointer(&runs);
}
