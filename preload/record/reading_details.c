/* Gathers the details that cost next to nothing. The rest need smaps, which only the companion reads. */
#include "preload/record/reading_details.h"

#include "preload/format/details.h"
#include "preload/logfile/log_writer.h"
#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"

#include <sys/resource.h>

typedef struct {
    uint8_t bytes[8 << 10];
    size_t used_bytes;
} Details;

/* What does not fit is left out. */
static void add(Details *details, Detail detail)
{
    if (details->used_bytes + DETAIL_MOST_FIXED_BYTES + detail.text_bytes <= sizeof details->bytes)
        details->used_bytes =
            (size_t)(detail_write(details->bytes + details->used_bytes, &detail) - details->bytes);
}

/* A range goes on over all that is no file, so most processes need only one. */
static void add_shared_ranges(Details *details, const Areas *areas)
{
    uintptr_t start = 0;
    uintptr_t end = 0;
    for (size_t i = 0; i <= areas_count(areas); i++) {
        const Area *area = i < areas_count(areas) ? areas_at(areas, i) : NULL;
        if (area && area->is_shared_memory) {
            start = end ? start : area->start;
            end = area->end;
        } else if (end && (!area || area->region == REGION_FILE)) {
            add(details, (Detail){DETAIL_SHARED_RANGE, .numbers = {start, end - start}});
            end = 0;
        }
    }
}

void reading_details_write(uint64_t time_ns, const StatusFile *status, const OwnMemory *own,
                           const Areas *areas, const HeapSpace *space)
{
    Details details;
    details.used_bytes = 0;
    uint64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (cpu_ns)
        add(&details, (Detail){DETAIL_CPU, .numbers = {cpu_ns}});
    struct rusage usage = {0};
    if (KERNEL(SYS_getrusage, RUSAGE_SELF, &usage) == 0)
        add(&details, (Detail){DETAIL_WAITS, .numbers = {(uint64_t)usage.ru_nvcsw}});
    add(&details, (Detail){DETAIL_PROFILER, .numbers = {own_memory_anonymous_bytes(own),
                                                        log_writer_is_in_memory() ? own->log_bytes : 0}});
    if (status->has_shared)
        add(&details, (Detail){DETAIL_SHARED, .numbers = {status->shared_bytes}});
    if (status->has_locked && status->has_swapped)
        add(&details, (Detail){DETAIL_COUNTERS, .numbers = {status->locked_bytes, status->swapped_bytes}});
    Detail stated[SPACE_MAX_DETAILS];
    for (size_t i = 0, count = space ? heap_space_to_details(space, stated) : 0; i < count; i++)
        add(&details, stated[i]);
    for (size_t i = 0; areas && i < areas->module_count; i++) {
        const StaticModule *module = &areas->modules[i];
        add(&details,
            (Detail){DETAIL_MODULE, {module->start, module->size_bytes}, module->path, strlen(module->path)});
    }
    if (areas)
        add_shared_ranges(&details, areas);
    ChunkHeader chunk = {
        .kind = CHUNK_DETAILS, .payload_bytes = (uint32_t)details.used_bytes, .time_ns = time_ns};
    log_writer_append(chunk, details.bytes);
}
