/* Which pages of the process are resident. */
#include "preload/record/residency.h"

#include "preload/format/layout.h"
#include "preload/format/varint.h"
#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"
#include "preload/sys/pages.h"
#include "preload/sys/proc_file.h"
#include "preload/sys/text.h"

#include <dlfcn.h>
#include <string.h>

enum { PAGES_PER_QUERY = 32 << 10, MAX_AREAS = RESIDENCY_SCRATCH_BYTES / 24, REGION_OURS = 7 };

/* Larger mappings are reservations or databases, too slow to scan; what is resident of them stays unnamed. */
#define MAX_ANONYMOUS_BYTES ((uint64_t)256 << 30)
#define MAX_FILE_BYTES ((uint64_t)8 << 30)

typedef struct {
    uintptr_t start;
    uintptr_t end;
    unsigned region;
} Area;

typedef struct {
    Area *areas;
    size_t area_count;
    Residency result;
    const uint8_t *limit;
    uintptr_t last_end;
    Area read_only; /* the last part of a module that is neither code nor writable */
} Scan;

static void add_area(Scan *scan, uintptr_t start, uintptr_t end, unsigned region)
{
    uint64_t most_bytes = region == REGION_FILE ? MAX_FILE_BYTES : MAX_ANONYMOUS_BYTES;
    if (scan->area_count == MAX_AREAS)
        scan->result.is_whole = false;
    else if (start < end && end - start <= most_bytes)
        scan->areas[scan->area_count++] = (Area){start, end, region};
}

/* The loader writes a module's relocations just below its data, and then makes them read-only. */
static void add_module_area(Scan *scan, uintptr_t start, uintptr_t end, const char *rights)
{
    if (rights[1] == 'w' && scan->read_only.end == start)
        add_area(scan, scan->read_only.start, start, REGION_STATIC);
    if (rights[1] == 'w')
        add_area(scan, start, end, REGION_STATIC);
    else if (rights[2] != 'x')
        scan->read_only = (Area){start, end, REGION_STATIC};
}

static const char *skip_field(const char *cursor)
{
    while (*cursor && *cursor != ' ')
        cursor++;
    while (*cursor == ' ')
        cursor++;
    return cursor;
}

/* A line is: start-end rwxp offset device inode name */
static void read_area(const char *line, void *context)
{
    Scan *scan = context;
    uintptr_t start = text_read_number(&line, 16);
    line += *line == '-';
    uintptr_t end = text_read_number(&line, 16);
    const char *rights = skip_field(line);
    const char *inode = skip_field(skip_field(skip_field(rights)));
    const char *name = skip_field(inode);
    if (!*inode || rights[0] != 'r')
        return;
    bool is_file = *inode != '0' || rights[3] == 's';
    struct dl_find_object module;
    if (text_after(name, "[v")) {
        if (strcmp(name, "[vvar]") == 0)
            clock_find_coarse(start);
    } else if (pages_are_ours(start)) {
        if (!is_file)
            add_area(scan, start, end, REGION_OURS);
    } else if (_dl_find_object((void *)start, &module) == 0) {
        /* The kernel joins a module's bss with an anonymous mapping that follows it. */
        uintptr_t module_end = pages_round_up((uintptr_t)module.dlfo_map_end);
        module_end = module_end < end ? module_end : end;
        if (module.dlfo_link_map != lookup_module((const void *)read_area))
            add_module_area(scan, start, module_end, rights);
        add_area(scan, module_end, end, *name == '[' ? REGION_BREAK : REGION_ANONYMOUS);
    } else if (is_file) {
        add_area(scan, start, end, REGION_FILE);
    } else if (text_after(name, "[stack]")) {
        add_area(scan, start, end, REGION_MAIN_STACK);
    } else {
        add_area(scan, start, end, text_after(name, "[heap]") ? REGION_BREAK : REGION_ANONYMOUS);
    }
}

static void add_run(Scan *scan, uintptr_t start, uintptr_t end, unsigned region)
{
    if (region == REGION_OURS) {
        scan->result.own_anonymous_bytes += end - start;
    } else if (scan->limit - scan->result.end < (ptrdiff_t)2 * VARINT_MAX_BYTES) {
        scan->result.is_whole = false;
    } else if (start >= scan->last_end) {
        uint8_t *cursor = varint_write(scan->result.end, (start - scan->last_end) / page_bytes);
        scan->result.end = varint_write(cursor, (end - start) / page_bytes << LOG_REGION_BITS | region);
        scan->last_end = end;
    }
}

/* The first page from `at` on whose state differs from `state`, or `count`. */
static size_t skip_pages(const uint8_t *states, size_t at, size_t count, uint8_t state)
{
    const uint64_t low_bits = 0x0101010101010101U;
    for (uint64_t word = 0; at + 8 <= count; at += 8) {
        memcpy(&word, states + at, sizeof word);
        if ((word & low_bits) != state * low_bits)
            break;
    }
    while (at < count && (states[at] & 1) == state)
        at++;
    return at;
}

static void scan_area(Scan *scan, const Area *area)
{
    uint8_t states[PAGES_PER_QUERY];
    for (uintptr_t base = area->start; base < area->end; base += PAGES_PER_QUERY * page_bytes) {
        size_t count = (area->end - base) / page_bytes;
        count = count < PAGES_PER_QUERY ? count : PAGES_PER_QUERY;
        /* Another thread may have unmapped a part since; the kernel still answers for what comes before. */
        memset(states, 0, count);
        KERNEL(SYS_mincore, base, count * page_bytes, states);
        for (size_t first = skip_pages(states, 0, count, 0); first < count;) {
            size_t end = skip_pages(states, first, count, 1);
            add_run(scan, base + first * page_bytes, base + end * page_bytes, area->region);
            first = skip_pages(states, end, count, 0);
        }
    }
}

/* mincore would tell which of our library's pages are cached, not which are mapped here. */
static void measure_library(Residency *result)
{
    enum { PRESENT_BIT = 63, FILE_BIT = 61 };
    static uint64_t page_counts[2]; /* the last answer stands in when there is none */
    uint64_t entries[1024] = {0};
    struct dl_find_object library;
    bool is_found = _dl_find_object((void *)measure_library, &library) == 0;
    size_t first = is_found ? (uintptr_t)library.dlfo_map_start / page_bytes : 0;
    size_t count = is_found ? pages_round_up((uintptr_t)library.dlfo_map_end) / page_bytes - first : 0;
    count = count < COUNT_OF(entries) ? count : COUNT_OF(entries);
    if (proc_file_read_at("/proc/thread-self/pagemap", entries, count * sizeof *entries,
                          first * sizeof *entries)) {
        page_counts[0] = page_counts[1] = 0;
        for (size_t i = 0; i < count; i++)
            page_counts[entries[i] >> FILE_BIT & 1] += entries[i] >> PRESENT_BIT;
    }
    result->own_anonymous_bytes += page_counts[0] * page_bytes;
    result->own_file_bytes = page_counts[1] * page_bytes;
}

Residency residency_read(uint8_t *output, size_t capacity, void *scratch)
{
    Scan scan = {.areas = scratch, .result = {.is_whole = true, .end = output}, .limit = output + capacity};
    /* The areas are listed first and scanned later, to hold the descriptor no longer than need be. */
    scan.result.is_measured = proc_file_read("/proc/thread-self/maps", read_area, &scan);
    if (!scan.result.is_measured)
        return scan.result;
    for (size_t i = 0; i < scan.area_count; i++)
        scan_area(&scan, &scan.areas[i]);
    measure_library(&scan.result);
    return scan.result;
}
