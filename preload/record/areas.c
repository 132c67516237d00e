/*
 * Sorts the process's mappings into areas. The text of the maps file is the fastest way to read them, but it
 * can only be read from its start. So the first step reads text, and later ones ask for one mapping at a
 * time.
 */
#include "preload/record/areas.h"

#include "preload/format/addresses.h"
#include "preload/format/details.h"
#include "preload/sys/clock.h"
#include "preload/sys/lookup.h"
#include "preload/sys/maps_file.h"
#include "preload/sys/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* A list this short is read whole, however slow the kernel is. */
enum { FEW_MAPPINGS = 512 };

static void add_area(Areas *areas, Area area)
{
    if (area.start >= area.end)
        return;
    Area *place = page_array_reserve(&areas->array, sizeof area);
    if (place) {
        *place = area;
        areas->array.used_bytes += sizeof area;
    } else {
        areas->state = AREAS_FAILED;
    }
}

/* The loader writes a module's relocations just below its data, and then makes them read-only. */
static void add_module_part(Areas *areas, const MapsEntry *entry, uintptr_t end)
{
    Area part = {entry->start, end, .region = REGION_STATIC};
    if (entry->is_writable && areas->read_only.end == part.start)
        add_area(areas, areas->read_only);
    if (entry->is_writable)
        add_area(areas, part);
    else if (!entry->is_executable)
        areas->read_only = part;
}

/* The path comes from the kernel: the loader's record of the module could be freed while we read it. */
static void note_module(Areas *areas, const MapsEntry *entry, const struct dl_find_object *found,
                        uintptr_t end)
{
    StaticModule *module = &areas->modules[areas->module_count];
    uintptr_t start = (uintptr_t)found->dlfo_map_start;
    if (!entry->is_writable || (areas->module_count && module[-1].start == start))
        return;
    if (entry->is_file) {
        module->start = start;
        module->size_bytes = (uintptr_t)found->dlfo_map_end - start;
        Text path = text_over(module->path, sizeof module->path);
        text_add(&path, entry->name);
        if (path.is_cut)
            *module->path = '\0';
    }
    if (module->start == start && end - entry->start >= DETAIL_LEAST_STATIC_BYTES &&
        areas->module_count < MAX_STATIC_MODULES)
        areas->module_count++;
}

static RegionKind region_of(const MapsEntry *entry)
{
    if (entry->is_file)
        return REGION_FILE;
    if (text_after(entry->name, "[stack]"))
        return REGION_MAIN_STACK;
    return text_after(entry->name, "[heap]") ? REGION_BREAK : REGION_ANONYMOUS;
}

static void add_mapping(Areas *areas, MapsEntry entry)
{
    /* A mapping may have grown downwards, or merged with the last one, since that was seen. */
    entry.start = entry.start > areas->reached ? entry.start : areas->reached;
    areas->reached = entry.end > areas->reached ? entry.end : areas->reached;
    struct dl_find_object module;
    if (!entry.is_readable)
        return;
    if (text_after(entry.name, "[v")) {
        if (strcmp(entry.name, "[vvar]") == 0)
            clock_find_coarse(entry.start);
    } else if (pages_are_ours(entry.start)) {
        if (!entry.is_file)
            add_area(areas, (Area){entry.start, entry.end, REGION_ANONYMOUS, .is_ours = true});
    } else if (_dl_find_object((void *)entry.start, &module) == 0) {
        /* The kernel joins a module's bss with an anonymous mapping that follows it. */
        uintptr_t module_end = pages_round_up((uintptr_t)module.dlfo_map_end);
        module_end = module_end < entry.end ? module_end : entry.end;
        if (module.dlfo_link_map != lookup_module((const void *)add_mapping)) {
            add_module_part(areas, &entry, module_end);
            note_module(areas, &entry, &module, module_end);
        }
        add_area(areas, (Area){module_end, entry.end,
                               .region = *entry.name == '[' ? REGION_BREAK : REGION_ANONYMOUS});
    } else {
        add_area(areas, (Area){entry.start, entry.end, region_of(&entry),
                               .is_shared_memory = is_name_of_shared_memory(entry.name)});
    }
}

typedef struct {
    Areas *areas;
    TimeBudget *budget;
    ProcFile maps;
    size_t line_count;
    bool is_overtime; /* the budget was spent, and the kernel cannot resume the list */
    bool is_stopped;
    char name[PATH_MAX];
} Listing;

static long find_next(Listing *listing, MapsEntry *entry)
{
    return maps_file_find(&listing->maps, listing->areas->reached, entry, listing->name);
}

static bool should_stop_reading(Listing *listing)
{
    if (++listing->line_count < FEW_MAPPINGS || !time_budget_is_spent(listing->budget))
        return false;
    if (listing->is_overtime)
        return pages_are_below(listing->areas->reached);
    MapsEntry entry;
    if (find_next(listing, &entry) == 0)
        return true;
    listing->is_overtime = true;
    listing->budget->limit_ns *= 2;
    return false;
}

static bool read_line(const char *line, void *context)
{
    Listing *listing = context;
    MapsEntry entry;
    if (maps_file_parse(line, &entry))
        add_mapping(listing->areas, entry);
    listing->is_stopped = should_stop_reading(listing);
    return !listing->is_stopped;
}

static AreasState list_from_text(Listing *listing)
{
    if (!proc_file_visit_lines(&listing->maps, read_line, listing))
        return AREAS_FAILED;
    if (!listing->is_stopped)
        return AREAS_WHOLE;
    return listing->is_overtime ? AREAS_CUT : AREAS_UNFINISHED;
}

static AreasState list_by_asking(Listing *listing)
{
    do {
        MapsEntry entry;
        long result = find_next(listing, &entry);
        if (result)
            return result == -ENOENT ? AREAS_WHOLE : AREAS_FAILED;
        add_mapping(listing->areas, entry);
    } while (!time_budget_is_spent(listing->budget));
    return AREAS_UNFINISHED;
}

void areas_restart(Areas *areas)
{
    *areas = (Areas){.array = {areas->array.data, 0, areas->array.capacity_bytes}};
}

void areas_continue(Areas *areas, TimeBudget *budget)
{
    Listing listing = {.areas = areas, .budget = budget};
    if (!proc_file_open(&listing.maps, MAPS_FILE_PATH)) {
        areas->state = AREAS_FAILED;
        return;
    }
    AreasState state = areas->reached ? list_by_asking(&listing) : list_from_text(&listing);
    bool is_sound = proc_file_close(&listing.maps) && areas->state != AREAS_FAILED;
    areas->state = is_sound ? state : AREAS_FAILED;
}
