/* Lays what the log knows of the mappings over the kernel's list. */
#include "companion/scan/root_areas.h"

#include "preload/format/addresses.h"

#include <stdlib.h>

/* glibc maps the heaps of its threads' arenas unseen, each at a multiple of this. */
#define ARENA_BYTES ((uint64_t)64 << 20)

typedef struct {
    uint64_t arena;
    uint64_t previous;
    uint64_t size_bytes;
    uint64_t writable_bytes;
} ArenaHeader;

static void add_area(RootAreas *areas, RootArea area)
{
    if (area.start < area.end)
        g_array_append_val(areas->areas, area);
}

/* 0 unless a heap of an arena starts there. The arena itself lies just after the header of its first heap. */
static uint64_t arena_bytes_at(ProcessPages *pages, uint64_t address)
{
    union {
        ArenaHeader header;
        char page[WINDOW_PAGE_BYTES];
    } read;
    const ArenaHeader *header = &read.header;
    bool is_heap = process_pages_copy(pages, address, sizeof read, &read) &&
                   header->arena % ARENA_BYTES >= sizeof *header &&
                   header->arena % ARENA_BYTES <= 2 * sizeof *header && header->previous % ARENA_BYTES == 0 &&
                   header->size_bytes && header->size_bytes <= header->writable_bytes &&
                   header->writable_bytes <= ARENA_BYTES;
    return is_heap ? header->writable_bytes : 0;
}

static void add_unexplained(RootAreas *areas, const Region *region, RootArea area, ProcessPages *pages)
{
    area.kind = region->kind == REGION_BREAK ? AREA_HEAP : AREA_UNKNOWN;
    uint64_t first = (area.start + ARENA_BYTES - 1) & -ARENA_BYTES;
    for (uint64_t address = first; region->kind == REGION_ANONYMOUS && address < area.end;
         address += ARENA_BYTES) {
        uint64_t end = MIN(address + arena_bytes_at(pages, address), area.end);
        if (end == address)
            continue;
        add_area(areas, (RootArea){area.start, address, .kind = AREA_UNKNOWN});
        add_area(areas, (RootArea){address, end, .kind = AREA_HEAP});
        area.start = end;
    }
    add_area(areas, area);
}

static void add_mapping(RootAreas *areas, const Region *region, const AddressSpace *space,
                        ProcessPages *pages)
{
    for (RootArea area = {.end = region->start, .is_shared = region->entry->is_shared};
         area.end < region->end;) {
        area.start = area.end;
        KnownArea known = address_space_next(space, area.start);
        area.end = MIN(region->end, known.start > area.start ? known.start : known.end);
        area.source = known.stack;
        area.kind = known.part == PART_MAPPINGS ? AREA_MAPPING
                    : known.part == PART_STACKS ? AREA_STACK
                                                : AREA_HEAP;
        if (known.start > area.start)
            add_unexplained(areas, region, area, pages);
        else
            add_area(areas, area);
    }
}

/* Reading a device can have effects, and a shared file has no use for an address. */
static bool may_hold_pointers(const SmapsEntry *entry)
{
    if (is_name_of_shared_memory(entry->name))
        return true;
    return !entry->is_shared &&
           (!g_str_has_prefix(entry->name, "/dev/") || g_str_equal(entry->name, "/dev/zero")) &&
           (entry->is_writable || !entry->file.inode);
}

static void add_static(RootAreas *areas, const Region *region, const Follower *follower)
{
    if (region->start == region->module->start) {
        g_autofree char *path = g_strdup(region->module->name);
        if (g_str_has_suffix(path, " (deleted)"))
            *strrchr(path, ' ') = '\0';
        LoadedModule module = {region->start, region->module_end, .id = follower_module(follower, path),
                               .is_profilers = region->is_profilers};
        module.image = module_image_of(follower->shared->symbolizer, module.id);
        module.bias = module.start - (module.image.first_address & -(uint64_t)WINDOW_PAGE_BYTES);
        g_array_append_val(areas->modules, module);
    }
    if (!region->is_profilers && region->entry->is_accessible &&
        (region->entry->is_writable || !region->entry->is_code))
        add_area(areas, (RootArea){region->start, region->end, AREA_STATIC, areas->modules->len - 1, false});
}

bool root_areas_read(RootAreas *areas, const Follower *follower, pid_t tid, ProcessPages *pages)
{
    *areas = (RootAreas){g_array_new(FALSE, FALSE, sizeof(RootArea)),
                         g_array_new(FALSE, FALSE, sizeof(LoadedModule))};
    g_autoptr(Smaps) maps = smaps_read_maps(tid);
    g_autoptr(GArray) regions = maps ? regions_find(tid, maps) : NULL;
    bool has_log = false;
    for (guint i = 0; regions && i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        has_log |= region->entry->is_shared &&
                   strstr(region->entry->name, strrchr(follower_log(follower)->path, '/'));
        if (region->kind == REGION_STATIC)
            add_static(areas, region, follower);
        else if (region->kind == REGION_MAIN_STACK)
            add_area(areas, (RootArea){region->start, region->end, .kind = AREA_STACK});
        else if (region->is_listed && may_hold_pointers(region->entry) &&
                 !strstr(region->entry->name, LOG_SUFFIX))
            add_mapping(areas, region, follower->space, pages);
    }
    return has_log;
}

void root_areas_clear(RootAreas *areas)
{
    g_clear_pointer(&areas->areas, g_array_unref);
    g_clear_pointer(&areas->modules, g_array_unref);
}

/* Both kinds of element start with their range. */
static int compare_with_range(const void *address, const void *element)
{
    const uint64_t *range = element;
    return *(const uint64_t *)address < range[0] ? -1 : *(const uint64_t *)address >= range[1];
}

const RootArea *root_areas_find(const RootAreas *areas, uint64_t address)
{
    return bsearch(&address, areas->areas->data, areas->areas->len, sizeof(RootArea), compare_with_range);
}

const LoadedModule *root_areas_find_module(const RootAreas *areas, uint64_t address)
{
    return bsearch(&address, areas->modules->data, areas->modules->len, sizeof(LoadedModule),
                   compare_with_range);
}
