/* How an amount of a process has grown with its work, up to the moment of the diagnosis. */
#pragma once

#include "analyzer/diagnose/curve.h"
#include "analyzer/diagnose/evidence.h"

typedef struct Trend {
    Shape shape;
    uint64_t growth_bytes; /* of the floor, from `from_ns` to `to_ns` */
    uint64_t from_ns;
    uint64_t to_ns;
    guint from_index; /* the points at those times */
    guint to_index;
    guint level_index; /* see Rise */
    bool swings;       /* the amount is a sawtooth, and the floor runs along its troughs */
    bool is_load;      /* it grew at the start, with no waiting, and then stopped */
} Trend;

/* Gives the amount at a point of RSS, without its place. */
typedef TrendPoint PointReader(const RssPoint *point, const void *key);

/* For an amount whose lows between the points are unknown. */
static inline TrendPoint trend_level(uint64_t bytes)
{
    return (TrendPoint){.bytes = bytes, .low_bytes = bytes};
}

/* Up to the moment of the diagnosis. */
Trend trend_of_amount(const Evidence *evidence, PointReader *read, const void *key);
Trend trend_of_part(const Evidence *evidence, RssPart part);
Trend trend_of_heap(const Evidence *evidence);            /* its RSS, live or not; only for a sampled log */
Trend trend_of_line(const Evidence *evidence, RowId row); /* its resident live bytes */
Trend trend_of_mappings(const Evidence *evidence, RowId row); /* its mappings and thread stacks */

/* How urgent free space of one kind is, if it is notable. */
bool trend_weigh_free_space(const Evidence *evidence, RssPart part, Urgency *urgency);

/* "24 MiB/s", or by the minute or hour where that reads better. */
Label trend_rate(const Trend *trend);
