/* What the scans of one process found, within the range. */
#pragma once

#include "analyzer/heap/figures.h"
#include "analyzer/profile/holders.h"

/* What the live blocks of one stack waste. */
typedef struct {
    StackId stack;
    RowId row;          /* ROW_NONE for the stacks that a scan had no room to list */
    StackId head_stack; /* of the lost structures that they lie in */
    Waste amounts;
    uint64_t lost_births; /* see ScanLoss */
    ContainerKind container;
} StackWaste;

enum { LATE_SCAN_COUNT = 2 };

/*
 * The last scan while the process ran, and that at its exit. Few findings need them, so they are read on
 * demand.
 */
typedef struct LateScans {
    /*
     * The caller releases the trees. One is NULL if there is no such scan, or if ProcessScans has its tree.
     */
    void (*read)(const struct LateScans *late, HolderTree *trees[LATE_SCAN_COUNT]);
} LateScans;

typedef struct {
    /* From the last scan before teardown, but losses are from the last of all. NULL if there was none. */
    HolderTree *holders;
    uint64_t time_ns;
    bool has_exit_scan;
    ScanOutcome failure; /* why the last attempt gave nothing */
    /* For the rules; NULL afterwards, or if there is no such scan. A stack can come twice. */
    GArray *wastes;         /* StackWaste, from the same two scans */
    GArray *earlier_wastes; /* unused bytes of an earlier scan, and lost ones of the last while it ran */
    HolderTree *earlier_holders;
    HolderTree *peak_holders; /* of the scan that found most held */
    LateScans *late;
    uint64_t awake_until_ns; /* from its start until then, it was seen awake for half of the time; or 0 */
} ProcessScans;

/* The sum over a line's stacks in an array of StackWaste, with the container that has most unused. */
StackWaste wastes_of_line(const GArray *wastes, RowId row);

/* Keeps only what outlives the rules. */
void process_scans_trim(ProcessScans *scans);
void process_scans_clear(ProcessScans *scans);
