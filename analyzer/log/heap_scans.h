/* The summaries of the scans of one process's heap, as a log holds them. */
#pragma once

#include "analyzer/log/stack_table.h"
#include "preload/format/scan.h"

/* Every index, kind and name in it is in range. */
typedef struct {
    uint64_t time_ns;
    ScanPayload said;
    const ScanStep *steps;
    const ScanLoss *losses;
    const ScanWaste *wastes;
    const char *names; /* any bytes */
} HeapScan;

/*
 * Adds a chunk to an array of HeapScan, by time, and makes the array if it is NULL. Of a long run it keeps
 * the latest, the largest and a spread of the others. Returns false if the chunk is malformed.
 */
bool heap_scans_add(GPtrArray **scans, const ChunkHeader *chunk, const void *payload);

/* NULL for none. */
static inline const char *heap_scan_name(const HeapScan *scan, uint32_t offset)
{
    return offset ? scan->names + offset : NULL;
}

/*
 * The fingerprint of a stack, which is the same in any table. `known` is an array of uint64_t that starts
 * empty and spares work.
 */
uint64_t stack_fingerprint(const StackTable *table, StackId stack, GArray *known);
