/* Whether the floor of an amount, the level that it never again falls below, keeps rising or levels off. */
#pragma once

#include "analyzer/diagnose/evidence.h"

typedef enum {
    SHAPE_FLAT, /* or rising in one or two steps, or only at the start */
    SHAPE_RISING,
    SHAPE_LEVELLED,
} Shape;

typedef struct {
    Shape shape;
    uint64_t growth_bytes; /* of the floor, from `from_ns` to `to_ns` */
    uint64_t from_ns;
    uint64_t to_ns;
    guint to_index; /* the point at which the growth was complete */
    unsigned steps; /* in how many twelfths of the run it rose */
    bool swings;    /* the amount is a sawtooth, and the floor runs along its troughs */
} Trend;

/* One point of a series. */
typedef struct {
    uint64_t time_ns;
    uint64_t bytes;
    uint64_t low_bytes; /* the least since the point before */
} TrendPoint;

/* `count` is at least 1, and the first reading is at the start of the run. `doubles` says that the amount is
 * known to be a buffer which grows so. */
Trend trend_of_points(const TrendPoint *points, guint count, bool doubles);

/* Gives the amount at a point of RSS, without its time. */
typedef TrendPoint PointReader(const RssPoint *point, uint32_t key);

/* Up to the moment of the diagnosis. */
Trend trend_of_amount(const Evidence *evidence, PointReader *read);
Trend trend_of_part(const Evidence *evidence, RssPart part);
Trend trend_of_line(const Evidence *evidence, RowId row);     /* its resident live bytes */
Trend trend_of_mappings(const Evidence *evidence, RowId row); /* its mappings and thread stacks */

/* How urgent free space of one kind is, if it is notable. */
bool trend_weigh_free_space(const Evidence *evidence, RssPart part, Urgency *urgency);

/* "24 MiB/s", or by the minute or hour where that reads better. */
Label trend_rate(const Trend *trend);
