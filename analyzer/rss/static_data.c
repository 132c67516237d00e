/* Lays the large variables of each module over a reading's pages. */
#include "analyzer/rss/static_data.h"

#include "analyzer/base/turns.h"
#include "analyzer/symbols/variables.h"

/* A module with less than this resident is not worth opening. */
enum { LEAST_MODULE_BYTES = 512 << 10 };

/* A variable that was never touched still has its neighbours' pages at its ends. */
enum { LEAST_VARIABLE_BYTES = 64 << 10 };

static uint64_t resident_within(const MemoryReading *reading, uint64_t start, uint64_t size_bytes)
{
    uint64_t end = start + MIN(size_bytes, UINT64_MAX - start);
    size_t low = page_runs_find(reading->runs, reading->run_count, start);
    uint64_t bytes = 0;
    for (; low < reading->run_count && reading->runs[low].address < end; low++) {
        const PageRun *run = &reading->runs[low];
        if (run->region == REGION_STATIC)
            bytes += MIN(end, run->address + run->size_bytes) - MAX(start, run->address);
    }
    return bytes;
}

static void keep_if_great(StaticData *data, VariableLevel level)
{
    for (size_t i = 0; i < LISTED_VARIABLES && level.resident_bytes >= LEAST_VARIABLE_BYTES; i++) {
        if (level.resident_bytes > data->variables[i].resident_bytes) {
            VariableLevel lesser = data->variables[i];
            data->variables[i] = level;
            level = lesser;
        }
    }
}

StaticData static_data_measure(Symbolizer *symbolizer, const MemoryReading *reading, uint64_t page_bytes)
{
    StaticData data = {.bytes = amount_known(resident_within(reading, 0, UINT64_MAX))};
    for (size_t i = 0; symbolizer && i < reading->module_count; i++) {
        const ModulePlace *place = &reading->modules[i];
        if (resident_within(reading, place->address, place->size_bytes) < LEAST_MODULE_BYTES)
            continue;
        turn_take();
        const GArray *variables = variables_of_module(symbolizer, place->module, page_bytes);
        for (guint j = 0; j < variables->len; j++) {
            const Variable *variable = &g_array_index(variables, Variable, j);
            uint64_t size_bytes = MIN(variable->size_bytes, amount_less(place->size_bytes, variable->offset));
            keep_if_great(&data, (VariableLevel){variable->name, variable->module_path, variable->size_bytes,
                                                 resident_within(reading, place->address + variable->offset,
                                                                 size_bytes)});
        }
    }
    return data;
}

StaticData static_data_fit(StaticData data, uint64_t most_bytes)
{
    double share = amount_share(most_bytes, data.bytes.value);
    data.bytes.value = MIN(data.bytes.value, most_bytes);
    for (size_t i = 0; i < LISTED_VARIABLES; i++)
        data.variables[i].resident_bytes = amount_scaled(data.variables[i].resident_bytes, share);
    return data;
}
