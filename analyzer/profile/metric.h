/* The figures that add up over stacks, and so can weigh a call tree. */
#pragma once

#include "analyzer/heap/figures.h"

typedef enum { METRIC_CALLS, METRIC_BYTES, METRIC_PEAK, METRIC_LIVE, METRIC_COUNT } Metric;

/* A bit for each metric. */
typedef unsigned MetricSet;
#define METRIC_BIT(metric) (1U << (metric))
#define ALL_METRICS (METRIC_BIT(METRIC_COUNT) - 1)

static inline uint64_t metric_value(const Figures *figures, Metric metric)
{
    const uint64_t values[] = {figures->calls, figures->bytes, figures->peak_bytes, figures->live_bytes};
    return values[metric];
}
