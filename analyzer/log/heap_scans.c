/* Checks and keeps the summaries of scans. */
#include "analyzer/log/heap_scans.h"

#include "preload/format/hints.h"

#include <string.h>

enum { MOST_SCANS = 24, LATEST_SCANS = 6 };

static bool are_steps_sound(const HeapScan *scan, uint64_t names_bytes)
{
    for (uint32_t i = 0; i < scan->said.step_count; i++) {
        const ScanStep *step = &scan->steps[i];
        if ((step->parent >= i && step->parent != SCAN_NO_PARENT) || step->root >= ROOT_KIND_COUNT ||
            step->name > names_bytes)
            return false;
    }
    for (uint32_t i = 0; i < scan->said.waste_count; i++)
        if (scan->wastes[i].container >= CONTAINER_KIND_COUNT)
            return false;
    return true;
}

/* The tables lie behind the HeapScan, in the same block, with a NUL after them. */
static HeapScan *parse(const ChunkHeader *chunk, const ScanPayload *said)
{
    if (chunk->payload_bytes < sizeof *said)
        return NULL;
    uint64_t rest_bytes = chunk->payload_bytes - sizeof *said;
    uint64_t tables_bytes = said->step_count * sizeof(ScanStep) + said->loss_count * sizeof(ScanLoss) +
                            said->waste_count * sizeof(ScanWaste);
    if (tables_bytes > rest_bytes || said->step_count > SCAN_MOST_STEPS)
        return NULL;
    g_autofree HeapScan *scan = g_malloc0(sizeof *scan + rest_bytes + 1);
    *scan = (HeapScan){chunk->time_ns, *said, .steps = memcpy(scan + 1, said + 1, rest_bytes)};
    scan->losses = (const void *)(scan->steps + said->step_count);
    scan->wastes = (const void *)(scan->losses + said->loss_count);
    scan->names = (const void *)(scan->wastes + said->waste_count);
    return are_steps_sound(scan, rest_bytes - tables_bytes) ? g_steal_pointer(&scan) : NULL;
}

/* Drops the one whose neighbours are closest in time. */
static void thin(GPtrArray *scans)
{
    HeapScan **all = (HeapScan **)scans->pdata;
    guint largest = 0;
    for (guint i = 0; i < scans->len; i++)
        largest = all[i]->said.live_bytes > all[largest]->said.live_bytes ? i : largest;
    guint dropped = 0;
    uint64_t least_gap_ns = UINT64_MAX;
    for (guint i = 1; i + LATEST_SCANS < scans->len; i++) {
        uint64_t gap_ns = all[i + 1]->time_ns - all[i - 1]->time_ns;
        if (i != largest && gap_ns < least_gap_ns) {
            least_gap_ns = gap_ns;
            dropped = i;
        }
    }
    g_ptr_array_remove_index(scans, dropped);
}

bool heap_scans_add(GPtrArray **scans, const ChunkHeader *chunk, const void *payload)
{
    HeapScan *scan = parse(chunk, payload);
    if (!scan)
        return false;
    *scans = *scans ? *scans : g_ptr_array_new_with_free_func(g_free);
    guint place = (*scans)->len;
    while (place && ((const HeapScan *)(*scans)->pdata[place - 1])->time_ns > scan->time_ns)
        place--;
    g_ptr_array_insert(*scans, (gint)place, scan);
    if ((*scans)->len > MOST_SCANS)
        thin(*scans);
    return true;
}

/* This is part of the log format, so it uses no hash that might be tuned. */
static uint64_t mix(uint64_t fingerprint, uint64_t number)
{
    fingerprint = (fingerprint ^ number) * GOLDEN_FACTOR;
    return fingerprint ^ fingerprint >> 29;
}

uint64_t stack_fingerprint(const StackTable *table, StackId stack, GArray *known)
{
    const StackNode *nodes = stack_table_stacks(table);
    const Frame *frames = stack_table_frames(table);
    ModuleId module = MODULE_NONE;
    uint64_t of_module = g_str_hash("");
    for (StackId id = known->len; id <= stack; id++) {
        uint64_t fingerprint = id + 1;
        if (id >= STACK_FIRST) {
            const Frame *frame = &frames[nodes[id].frame];
            of_module = frame->module == module ? of_module
                                                : g_str_hash(stack_table_module(table, frame->module)->path);
            module = frame->module;
            fingerprint =
                mix(mix(g_array_index(known, uint64_t, nodes[id].parent), of_module), frame->file_address);
        }
        g_array_append_val(known, fingerprint);
    }
    return g_array_index(known, uint64_t, stack);
}
