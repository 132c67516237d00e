/* Measures the recorder's share of RSS. */
#include "preload/record/own_memory.h"

#include "preload/record/lane_pool.h"
#include "preload/sys/maps_file.h"
#include "preload/sys/pages.h"
#include "preload/sys/text.h"

#include <dlfcn.h>

typedef struct {
    uintptr_t start;
    uintptr_t end;
} Extent;

static Extent library_extent(void)
{
    struct dl_find_object library;
    if (_dl_find_object((void *)library_extent, &library) != 0)
        return (Extent){0};
    return (Extent){(uintptr_t)library.dlfo_map_start, pages_round_up((uintptr_t)library.dlfo_map_end)};
}

void own_memory_count_log(OwnMemory *own)
{
    own->log_bytes = log_writer_mapped_bytes() + lane_pool_mapped_bytes();
}

void own_memory_measure_library(OwnMemory *own, PageQuery *query)
{
    uint8_t states[PAGE_QUERY_MAX_PAGES];
    Extent library = library_extent();
    size_t count = (library.end - library.start) / page_bytes;
    if (count > COUNT_OF(states) || !page_query_mapped(query, library.start, count, states))
        return;
    own->library_anonymous_bytes = own->library_file_bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (states[i] & PAGE_RESIDENT)
            *(states[i] & PAGE_OF_FILE ? &own->library_file_bytes : &own->library_anonymous_bytes) +=
                page_bytes;
}

typedef struct {
    TimeBudget *budget;
    bool is_late;
    Extent library;
    OwnMemory own;
    uint64_t all_anonymous_bytes;
    uint64_t *own_figure; /* that the current mapping adds to, or NULL */
    bool is_anonymous;
} Summing;

static void start_mapping(Summing *summing, const MapsEntry *entry)
{
    OwnMemory *own = &summing->own;
    summing->is_anonymous = !entry->is_file && !text_after(entry->name, "[v");
    summing->own_figure = NULL;
    if (pages_are_ours(entry->start))
        summing->own_figure = entry->is_file ? &own->log_bytes : &own->private_bytes;
    else if (entry->start >= summing->library.start && entry->end <= summing->library.end)
        summing->own_figure = entry->is_file ? &own->library_file_bytes : &own->library_anonymous_bytes;
}

static bool read_line(const char *line, void *context)
{
    Summing *summing = context;
    MapsEntry entry;
    uint64_t bytes = 0;
    if (proc_file_figure(line, "Rss:", &bytes)) {
        summing->all_anonymous_bytes += summing->is_anonymous ? bytes : 0;
        if (summing->own_figure)
            *summing->own_figure += bytes;
    } else if (maps_file_parse(line, &entry)) {
        start_mapping(summing, &entry);
        summing->is_late = time_budget_is_spent(summing->budget);
    }
    return !summing->is_late;
}

bool own_memory_read_smaps(OwnMemory *own, uint64_t *all_anonymous_bytes, TimeBudget *budget)
{
    Summing summing = {.budget = budget, .library = library_extent()};
    if (!proc_file_read("/proc/thread-self/smaps", read_line, &summing) || summing.is_late)
        return false;
    *own = summing.own;
    *all_anonymous_bytes = summing.all_anonymous_bytes;
    return true;
}
