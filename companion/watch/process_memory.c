/* Makes a reading of another process. */
#include "companion/watch/process_memory.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/forks.h"
#include "companion/watch/glibc_heap.h"
#include "companion/watch/memory_files.h"
#include "companion/watch/pagemap.h"
#include "companion/watch/payload.h"
#include "companion/watch/process_facts.h"
#include "preload/format/addresses.h"

#include <stdlib.h>
#include <unistd.h>

/*
 * To write a mapping's entry in smaps, Linux walks all its resident pages, about 10 ms for each GiB.
 * Meanwhile the process cannot map or unmap memory.
 */
#define MOST_WALKED_BYTES ((uint64_t)4 << 30)

/* These keep a payload well within LOG_MAX_PAYLOAD_BYTES. */
enum { MOST_MAPPING_STATES = 4096, MOST_SHARED_RANGES = 4096, MOST_MODULES = 64 };

typedef struct {
    pid_t pid;
    pid_t tid; /* of a thread that lives */
    ReadingPayload totals;
    const GArray *children;
    ProcessMemory *memory;
} Reading;

/* Once the main thread has ended, only the others have the memory. Returns the one that was read, or 0. */
static pid_t read_status(pid_t pid, ProcFile *status)
{
    proc_file_read_status(status, pid);
    if (proc_file_number(status, "VmRSS", 0))
        return pid;
    g_autoptr(GArray) threads = proc_file_number(status, "Threads", 0) > 1 ? process_threads(pid) : NULL;
    for (guint i = 0; threads && i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        if (proc_file_read_status(status, tid) && proc_file_number(status, "VmRSS", 0))
            return tid;
    }
    return 0;
}

static void add_status(GByteArray *payload, pid_t pid, const ProcFile *status)
{
    clockid_t clock = 0;
    uint64_t cpu_ns = clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
    if (cpu_ns)
        payload_add_detail(payload, (Detail){DETAIL_CPU, .numbers = {cpu_ns}});
    if (*proc_file_text(status, "RssShmem"))
        payload_add_detail(payload,
                           (Detail){DETAIL_SHARED, .numbers = {proc_file_number(status, "RssShmem", 0)}});
    if (*proc_file_text(status, "VmLck") && *proc_file_text(status, "VmSwap"))
        payload_add_detail(payload,
                           (Detail){DETAIL_COUNTERS, .numbers = {proc_file_number(status, "VmLck", 0),
                                                                 proc_file_number(status, "VmSwap", 0)}});
}

/* Does without the amounts if one mapping could have too many resident pages. */
static Smaps *read_mappings(const Reading *reading)
{
    if (reading->totals.rss_bytes > MOST_WALKED_BYTES) {
        g_autoptr(Smaps) maps = smaps_read_maps(reading->tid);
        for (guint i = 0; maps && i < maps->entries->len; i++)
            if (smaps_at(maps, i)->is_accessible &&
                smaps_at(maps, i)->end - smaps_at(maps, i)->start > MOST_WALKED_BYTES)
                return g_steal_pointer(&maps);
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/smaps", reading->tid);
    return smaps_read(path);
}

static void add_sums(Reading *reading, const GArray *regions)
{
    GByteArray *payload = reading->memory->payload;
    RegionSums sums = regions_sum(regions);
    reading->memory->pss_bytes = sums.pss_bytes;
    reading->totals.profiler_bytes = sums.profiler_bytes;
    bool is_log_in_memory = sums.log && memory_files_are_on(reading->tid, sums.log->file.device);
    payload_add_detail(
        payload, (Detail){DETAIL_PROFILER,
                          .numbers = {sums.profiler_anonymous_bytes, is_log_in_memory ? sums.log_bytes : 0}});
    payload_add_detail(payload, (Detail){DETAIL_STATES, .numbers = {sums.huge_bytes, sums.lazy_free_bytes,
                                                                    sums.locked_bytes, sums.swapped_bytes}});
    for (guint i = 0, count = 0; i < regions->len && count < MOST_MAPPING_STATES; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        const SmapsEntry *entry = region->entry;
        if (!region->is_listed || region->end < entry->end ||
            !(entry->lazy_free_bytes || entry->locked_bytes))
            continue;
        payload_add_detail(payload,
                           (Detail){DETAIL_MAPPING_STATE,
                                    .numbers = {entry->start, entry->end - entry->start, entry->rss_bytes,
                                                entry->lazy_free_bytes, entry->locked_bytes}});
        count++;
    }
}

static void add_memory_files(const Reading *reading, const Smaps *smaps)
{
    MemoryFiles files;
    if (!memory_files_read(reading->tid, smaps, &files))
        return;
    g_autofree char *name = files.largest_name;
    reading->memory->memory_file_bytes = files.bytes;
    payload_add_detail(
        reading->memory->payload,
        (Detail){DETAIL_MEMORY_FILES, {files.bytes, files.largest_bytes}, name, name ? strlen(name) : 0});
}

static void add_modules(GByteArray *payload, const GArray *regions)
{
    const SmapsEntry *last = NULL;
    for (guint i = 0, count = 0; i < regions->len && count < MOST_MODULES; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        if (!region->module || region->module == last || !region->is_listed ||
            region->end - region->start < DETAIL_LEAST_STATIC_BYTES)
            continue;
        last = region->module;
        payload_add_detail(payload, (Detail){DETAIL_MODULE,
                                             {last->start, region->module_end - last->start},
                                             last->name,
                                             strlen(last->name)});
        count++;
    }
}

/* A range goes on over all that is no file, so most processes need only one. */
static void add_shared_ranges(GByteArray *payload, const GArray *regions)
{
    uint64_t start = 0;
    uint64_t end = 0;
    for (guint i = 0, count = 0; i <= regions->len && count < MOST_SHARED_RANGES; i++) {
        const Region *region = i < regions->len ? &g_array_index(regions, Region, i) : NULL;
        if (region && (!region->is_listed || region->kind != REGION_FILE))
            continue;
        if (region && is_name_of_shared_memory(region->entry->name)) {
            start = end ? start : region->start;
            end = region->end;
        } else if (end) {
            payload_add_detail(payload, (Detail){DETAIL_SHARED_RANGE, .numbers = {start, end - start}});
            end = 0;
            count++;
        }
    }
}

static void add_heap_space(const Reading *reading, const Smaps *smaps, Pagemap *pagemap)
{
    HeapSpace space;
    Detail details[SPACE_MAX_DETAILS];
    size_t count =
        glibc_heap_measure(reading->tid, smaps, pagemap, &space) ? heap_space_to_details(&space, details) : 0;
    reading->memory->has_heap_space = count > 0;
    for (size_t i = 0; i < count; i++)
        payload_add_detail(reading->memory->payload, details[i]);
}

/* Returns the resident pages, or NULL. */
static GArray *add_depth(Reading *reading, ReadDepth depth)
{
    g_autoptr(Smaps) smaps = read_mappings(reading);
    if (!smaps)
        return NULL;
    g_autoptr(GArray) regions = regions_find(reading->tid, smaps);
    if (smaps->has_amounts)
        add_sums(reading, regions);
    if (depth < READ_PAGES)
        return NULL;
    add_memory_files(reading, smaps);
    g_autoptr(Pagemap) pagemap = pagemap_open(reading->tid);
    GArray *runs = pagemap ? pagemap_list(pagemap, regions, smaps->has_amounts) : NULL;
    if (!runs)
        return NULL;
    reading->totals.flags |= READING_HAS_PAGES | READING_FILES_ARE_EXACT;
    add_modules(reading->memory->payload, regions);
    add_shared_ranges(reading->memory->payload, regions);
    if (depth == READ_HEAP)
        add_heap_space(reading, smaps, pagemap);
    if (reading->children)
        forks_compare(reading->pid, runs, reading->children, reading->memory->monotonic_ns,
                      reading->memory->payload);
    return runs;
}

static void add_runs(GByteArray *payload, const GArray *runs)
{
    uint64_t page_bytes = (uint64_t)getpagesize();
    uint64_t end = 0;
    for (guint i = 0; i < runs->len; i++) {
        const PageRun *run = &g_array_index(runs, PageRun, i);
        varint_append(payload, (run->address - end) / page_bytes);
        varint_append(payload, run->size_bytes / page_bytes << LOG_REGION_BITS | run->region);
        end = run->address + run->size_bytes;
    }
}

bool process_memory_read(pid_t pid, ReadDepth depth, const GArray *children, ProcessMemory *memory)
{
    *memory = (ProcessMemory){.monotonic_ns = clock_now_ns()};
    ProcFile status;
    Reading reading = {pid, read_status(pid, &status), .children = children, .memory = memory};
    if (!reading.tid)
        return false;
    memory->rss_bytes = proc_file_number(&status, "VmRSS", 0);
    memory->peak_rss_bytes = proc_file_number(&status, "VmHWM", 0);
    /* gVisor does not give the anonymous part. All of RSS may then be anonymous. */
    reading.totals = (ReadingPayload){
        .rss_bytes = memory->rss_bytes,
        .anonymous_bytes = proc_file_number(&status, "RssAnon", memory->rss_bytes),
        .peak_rss_bytes = memory->peak_rss_bytes,
        .flags = READING_FROM_OUTSIDE | READING_HAS_DETAILS,
    };
    GByteArray *payload = memory->payload = g_byte_array_set_size(g_byte_array_new(), sizeof reading.totals);
    add_status(payload, pid, &status);
    /* Nor does it keep the states of pages. */
    bool is_linux = *proc_file_text(&status, "RssAnon");
    g_autoptr(GArray) runs = depth > READ_TOTALS && is_linux ? add_depth(&reading, depth) : NULL;
    payload_add_detail(payload,
                       (Detail){DETAIL_DURATION, .numbers = {clock_now_ns() - memory->monotonic_ns}});
    varint_append(payload, DETAIL_END);
    if (runs)
        add_runs(payload, runs);
    memcpy(payload->data, &reading.totals, sizeof reading.totals);
    return true;
}
