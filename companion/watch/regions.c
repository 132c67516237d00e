/* Finds the modules and the recorder's zone among the mappings. */
#include "companion/watch/regions.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/process_facts.h"
#include "preload/format/addresses.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64 };

static bool is_recorder(const SmapsEntry *entry)
{
    const char *slash = strrchr(entry->name, '/');
    return slash && g_str_has_prefix(slash, "/libheapprof.so");
}

/* The address in the library that the recorder starts from is not known here, so the zone gets a margin. */
static Zone find_zone(const Smaps *smaps)
{
    for (guint i = 0; i < smaps->entries->len; i++) {
        if (smaps_at(smaps, i)->is_code && is_recorder(smaps_at(smaps, i))) {
            Zone zone = zone_of_recorder(smaps_at(smaps, i)->start);
            return (Zone){zone.start, zone.size_bytes + ZONE_ALIGNMENT};
        }
    }
    return (Zone){0};
}

/* The file, and not the process's memory, is read: that could fault pages in. */
static int open_module(pid_t pid, const char *name)
{
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *target = g_str_has_suffix(name, " (deleted)") ? g_file_read_link(program, NULL) : NULL;
    g_autofree char *path = process_path(pid, name);
    return open(g_strcmp0(target, name) == 0 ? program : path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* From the first page of its first segment to the end of its bss; 0 if the file does not tell. */
static uint64_t read_module_size(pid_t pid, const char *name)
{
    int fd = open_module(pid, name);
    if (fd < 0)
        return 0;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    ssize_t size_bytes = 0;
    if (pread(fd, &header, sizeof header, 0) == sizeof header &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64)
        size_bytes =
            pread(fd, segments, MIN(header.e_phnum, MOST_SEGMENTS) * sizeof *segments, (off_t)header.e_phoff);
    close(fd);
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (ssize_t i = 0; i < size_bytes / (ssize_t)sizeof *segments; i++) {
        if (segments[i].p_type == PT_LOAD) {
            low = MIN(low, segments[i].p_vaddr & ~page_mask);
            high = MAX(high, (segments[i].p_vaddr + segments[i].p_memsz + page_mask) & ~page_mask);
        }
    }
    return amount_less(high, low);
}

/* Where the module ends that starts with this mapping, or 0 if none does. */
static uint64_t find_module_end(pid_t pid, const Smaps *smaps, guint index)
{
    const SmapsEntry *first = smaps_at(smaps, index);
    if (*first->name != '/' || first->file_offset || first->is_shared)
        return 0;
    bool has_code = first->is_code;
    uint64_t end = first->end;
    /* A small module can have several segments on its first page. */
    for (index++; index < smaps->entries->len && file_id_equal(smaps_at(smaps, index)->file, first->file) &&
                  (smaps_at(smaps, index)->file_offset || has_code || smaps_at(smaps, index)->is_code);
         index++) {
        has_code |= smaps_at(smaps, index)->is_code;
        end = smaps_at(smaps, index)->end;
    }
    if (!has_code)
        return 0;
    /* The kernel joins a module's bss with an anonymous mapping that follows it. */
    const SmapsEntry *next = index < smaps->entries->len ? smaps_at(smaps, index) : NULL;
    bool may_have_bss = next && next->start == end && !next->file.inode;
    uint64_t full_end = may_have_bss ? first->start + read_module_size(pid, first->name) : 0;
    return MAX(end, full_end);
}

static RegionKind kind_of(const SmapsEntry *entry)
{
    if (entry->file.inode || entry->is_shared)
        return REGION_FILE;
    if (g_str_equal(entry->name, "[stack]"))
        return REGION_MAIN_STACK;
    return g_str_equal(entry->name, "[heap]") ? REGION_BREAK : REGION_ANONYMOUS;
}

GArray *regions_find(pid_t pid, const Smaps *smaps)
{
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(Region));
    Zone zone = find_zone(smaps);
    const SmapsEntry *module = NULL;
    uint64_t module_end = 0;
    for (guint i = 0; i < smaps->entries->len; i++) {
        const SmapsEntry *entry = smaps_at(smaps, i);
        if (entry->start >= module_end) {
            module = entry;
            module_end = find_module_end(pid, smaps, i);
        }
        uint64_t border = CLAMP(module_end, entry->start, entry->end);
        if (border > entry->start) {
            bool is_profilers = is_recorder(module);
            /* Relocated constants are read-only, but are anonymous pages all the same. */
            bool is_data = entry->is_writable || (entry->anonymous_bytes && !entry->is_code);
            Region region = {entry->start, border, REGION_STATIC, is_profilers, is_data && !is_profilers,
                             entry,        module, module_end};
            g_array_append_val(regions, region);
        }
        if (border < entry->end) {
            bool is_profilers = entry->start - zone.start < zone.size_bytes;
            Region region = {border,
                             entry->end,
                             kind_of(entry),
                             is_profilers,
                             entry->is_accessible && !is_profilers && !g_str_has_prefix(entry->name, "[v"),
                             .entry = entry};
            g_array_append_val(regions, region);
        }
    }
    return regions;
}

RegionSums regions_sum(const GArray *regions)
{
    RegionSums sums = {0};
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        const SmapsEntry *entry = region->entry;
        /* The kernel's amounts are of whole mappings. */
        double share = amount_share(region->end - region->start, entry->end - entry->start);
        if (region->is_profilers) {
            sums.profiler_bytes += amount_scaled(entry->rss_bytes, share);
            sums.profiler_anonymous_bytes += amount_scaled(entry->anonymous_bytes, share);
            sums.log = entry->is_shared && strstr(entry->name, LOG_SUFFIX) ? entry : sums.log;
            sums.log_bytes += entry->is_shared ? entry->rss_bytes : 0;
            continue;
        }
        sums.pss_bytes += amount_scaled(entry->pss_bytes, share);
        sums.huge_bytes += amount_scaled(entry->huge_bytes, share);
        sums.lazy_free_bytes += amount_scaled(entry->lazy_free_bytes, share);
        sums.locked_bytes += amount_scaled(entry->locked_bytes, share);
        sums.swapped_bytes += amount_scaled(entry->swapped_bytes, share);
    }
    return sums;
}
