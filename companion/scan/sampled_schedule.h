/*
 * When a sampled process is due for a walk of glibc's heaps, or for a scan. It is meant to stay on in
 * production, so each is done only where it could explain something.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t age_ns;
    uint64_t rss_bytes;
    uint64_t live_bytes; /* by the samples */
    uint64_t interval_bytes;
} SampledLevel;

/* Start it zeroed. */
typedef struct {
    SampledLevel settled; /* since when about as much has not been live as now */
    SampledLevel walked;
    SampledLevel scanned;
    uint64_t retry_ns; /* no walk before this age */
} SampledSchedule;

/* Call it at every tick. */
bool sampled_schedule_wants_walk(SampledSchedule *schedule, SampledLevel now);
void sampled_schedule_note_walk(SampledSchedule *schedule, SampledLevel then, bool has_worked);

bool sampled_schedule_wants_scan(const SampledSchedule *schedule, SampledLevel now);
