/* The one test for growth: whether the floor of an amount, which it never again falls below, keeps rising. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SHAPE_FLAT, /* or rising in one or two steps, or only at the start */
    SHAPE_RISING,
    SHAPE_LEVELLED,
} Shape;

/* One point of a series. */
typedef struct {
    double place; /* from 0 at the first to 1 at the last; it never falls */
    uint64_t bytes;
    uint64_t low_bytes; /* the least since the point before */
    uint64_t time_ns;
} TrendPoint;

typedef struct {
    Shape shape;
    uint64_t growth_bytes; /* of the floor, between the two points */
    guint from_index;
    guint to_index;    /* the last point at which it rose */
    bool swings;       /* the amount is a sawtooth, and the floor runs along its troughs */
    guint level_index; /* from which it was level: `to_index`, unless a small rise came near the end */
} Rise;

/* `count` is at least 1. `doubles` says that the amount is known to be a container which grows so. */
Rise curve_read(const TrendPoint *points, guint count, bool doubles);
