/* When a running process is due for a scan. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start it zeroed. Times are ages of the process. */
typedef struct {
    uint64_t scanned_bytes; /* these three are of the last scan */
    uint64_t scanned_calls;
    uint64_t scanned_ns;
    uint64_t rested_ns;     /* no scan before this */
    uint64_t routine_ns;    /* and before this, only one for a new height or a new level */
    uint64_t highest_bytes; /* that a scan has seen */
    uint64_t base_bytes;    /* from which the present growth started */
    uint64_t level_bytes;   /* the heap has stayed near this since then */
    uint64_t level_ns;
    unsigned routine_count; /* of the scans that saw no new height */
    unsigned repeat_count;  /* of the last scans, in a row, that left much in doubt */
} Schedule;

typedef struct {
    uint64_t age_ns;
    uint64_t live_bytes;
    uint64_t calls;
} HeapLevel;

bool schedule_is_due(Schedule *schedule, HeapLevel now);
void schedule_note_scan(Schedule *schedule, HeapLevel then, uint64_t cost_ns, uint64_t unsure_bytes);
