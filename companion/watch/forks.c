/*
 * Only root may see which physical page lies at an address, but anyone may see whether a page is mapped once
 * or more. So a child's exclusive page is a copy. And if the parent's page is exclusive, the children with a
 * common one hold one more between them.
 */
#include "companion/watch/forks.h"

#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/payload.h"
#include "companion/watch/process_facts.h"

#include <unistd.h>

enum {
    LEAST_COPIED_BYTES = 1 << 20,
    MOST_CHILDREN = 256,
    MOST_COMPARED_PAGES = 8 << 20, /* over all children but the first: about a quarter of a second */
    MOST_PAYLOAD_BYTES = 4 << 20,
};

/* One of the parent's pages. */
typedef struct {
    uint32_t fork_age_ms; /* of the youngest child that has another page here */
    uint16_t exclusive_children;
    bool has_left_original;
    uint8_t kind; /* PageKind */
} Page;

/* As after vfork. A true fork starts with few of its parent's file pages mapped. */
static bool have_one_address_space(pid_t parent, pid_t child)
{
    ProcFile ours;
    ProcFile theirs;
    proc_file_read_status(&ours, parent);
    proc_file_read_status(&theirs, child);
    return proc_file_number(&ours, "RssFile", 0) == proc_file_number(&theirs, "RssFile", 0) &&
           proc_file_number(&ours, "VmLib", 0) == proc_file_number(&theirs, "VmLib", 0);
}

/* It is never too short. */
static uint32_t age_ms(const ProcessStat *stat, uint64_t reading_ns)
{
    uint64_t start_ns = process_stat_start_ns(stat);
    return (uint32_t)MIN(amount_less(reading_ns, start_ns) / MS_NS + 1, UINT32_MAX);
}

static bool is_fork_of(pid_t parent, const ProcessStat *parent_stat, pid_t child, ProcessStat *stat)
{
    return process_stat_read(child, stat) && stat->parent_pid == parent && stat->is_fork &&
           !stat->is_zombie && stat->stack_address == parent_stat->stack_address;
}

/* One PageKind for each page of the runs that may be anonymous. NULL if the process has ended. */
static GByteArray *read_kinds(Pagemap *pagemap, const GArray *runs)
{
    g_autoptr(GByteArray) kinds = g_byte_array_new();
    uint64_t page_bytes = (uint64_t)getpagesize();
    for (guint i = 0; i < runs->len; i++) {
        const PageRun *run = &g_array_index(runs, PageRun, i);
        guint at = kinds->len;
        g_byte_array_set_size(kinds, at + (guint)(run->size_bytes / page_bytes));
        for (uint64_t address = run->address; at < kinds->len; address += page_bytes)
            kinds->data[at++] = (guint8)pagemap_page(pagemap, address);
    }
    return pagemap_has_failed(pagemap) ? NULL : g_steal_pointer(&kinds);
}

static void compare_child(Page *pages, const GByteArray *kinds, uint32_t fork_age_ms)
{
    for (guint i = 0; i < kinds->len; i++) {
        Page *page = &pages[i];
        bool is_copy = page->kind >= PAGE_COMMON && kinds->data[i] == PAGE_EXCLUSIVE;
        bool is_original = page->kind == PAGE_EXCLUSIVE && kinds->data[i] == PAGE_COMMON;
        page->exclusive_children += is_copy;
        page->has_left_original |= is_original;
        if (is_copy || is_original)
            page->fork_age_ms = page->fork_age_ms ? MIN(page->fork_age_ms, fork_age_ms) : fork_age_ms;
    }
}

static uint64_t copy_count(const Page *page)
{
    return (uint64_t)page->exclusive_children + page->has_left_original;
}

/* Returns the bytes of the copies. */
static uint64_t add_copies(GByteArray *payload, const GArray *runs, const Page *pages)
{
    uint64_t page_bytes = (uint64_t)getpagesize();
    uint64_t written_end = 0;
    uint64_t bytes = 0;
    for (guint i = 0; i < runs->len; i++) {
        const PageRun *run = &g_array_index(runs, PageRun, i);
        uint64_t first_page = run->address / page_bytes;
        uint64_t count = run->size_bytes / page_bytes;
        for (uint64_t start = 0, end = 0; start < count; start = end) {
            const Page *page = &pages[start];
            while (end < count && copy_count(&pages[end]) == copy_count(page) &&
                   pages[end].fork_age_ms == page->fork_age_ms)
                end++;
            if (!copy_count(page))
                continue;
            payload_add_detail(
                payload, (Detail){DETAIL_COPIES, .numbers = {first_page + start - written_end, end - start,
                                                             copy_count(page), page->fork_age_ms}});
            written_end = first_page + end;
            bytes += (end - start) * page_bytes * copy_count(page);
        }
        pages += count;
    }
    return bytes;
}

static Page *read_parent(pid_t parent, const GArray *runs, guint *page_count)
{
    g_autoptr(Pagemap) pagemap = pagemap_open(parent);
    g_autoptr(GByteArray) kinds = pagemap ? read_kinds(pagemap, runs) : NULL;
    *page_count = kinds ? kinds->len : 0;
    Page *pages = g_new0(Page, *page_count);
    for (guint i = 0; i < *page_count; i++)
        pages[i].kind = kinds->data[i];
    return pages;
}

static GArray *without_files(const GArray *runs)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(PageRun));
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, PageRun, i).region != REGION_FILE)
            g_array_append_val(kept, g_array_index(runs, PageRun, i));
    return kept;
}

void forks_compare(pid_t parent, const GArray *all_runs, const GArray *children, uint64_t reading_ns,
                   GByteArray *payload)
{
    ProcessStat parent_stat;
    if (!children->len || !process_stat_read(parent, &parent_stat))
        return;
    g_autoptr(GArray) runs = without_files(all_runs);
    g_autofree Page *pages = NULL;
    guint page_count = 0;
    uint64_t fork_count = 0;
    uint64_t compared_count = 0;
    for (guint i = 0; i < children->len; i++) {
        pid_t child = g_array_index(children, pid_t, i);
        bool has_room = compared_count < MOST_CHILDREN && compared_count * page_count <= MOST_COMPARED_PAGES;
        /* In this order, a child that runs another program meanwhile is never taken for a fork. */
        g_autoptr(Pagemap) pagemap = has_room ? pagemap_open(child) : NULL;
        ProcessStat stat;
        if ((pagemap && have_one_address_space(parent, child)) ||
            !is_fork_of(parent, &parent_stat, child, &stat))
            continue;
        fork_count++;
        if (pagemap && !pages && !(pages = read_parent(parent, runs, &page_count)))
            return;
        g_autoptr(GByteArray) kinds = pagemap ? read_kinds(pagemap, runs) : NULL;
        if (kinds)
            compare_child(pages, kinds, age_ms(&stat, reading_ns));
        compared_count += kinds != NULL;
    }
    guint length = payload->len;
    payload_add_detail(payload, (Detail){DETAIL_FORKS, .numbers = {fork_count, compared_count}});
    if (!pages || add_copies(payload, runs, pages) < LEAST_COPIED_BYTES || payload->len > MOST_PAYLOAD_BYTES)
        g_byte_array_set_size(payload, length);
}
