/*
 * What the samples say that live memory gained between two points, and how sure they are. The heap's RSS is
 * measured, so it can confirm what they only suggest.
 */
#pragma once

#include "analyzer/diagnose/curve.h"
#include "analyzer/diagnose/evidence.h"

/* The time between two points, for one line or, with ROW_NONE, for all. */
typedef struct {
    RowId row;
    guint from_index;
    guint to_index;
} Stretch;

typedef struct {
    double bytes;       /* resident; it may be negative */
    double noise_bytes; /* its standard deviation */
} Gain;

Gain sampled_gain(const Evidence *evidence, Stretch stretch);

static inline bool gain_is_clear(Gain gain, double deviations)
{
    return gain.bytes > 0 && gain.bytes >= deviations * gain.noise_bytes;
}

/* Whether the heap's RSS rose, no other line can have gained half of that, and this one can. */
bool sampled_gain_is_implied(const Evidence *evidence, Stretch stretch);

/* Whether the heap's RSS rose by a fair share of these bytes. */
bool sampled_gain_shows_in_rss(const Evidence *evidence, Stretch stretch, double bytes);

/* Whether a line's blocks are so large that all are recorded. */
bool sampled_line_is_certain(const Evidence *evidence, RowId row);

/* The heap's RSS without such lines. Its low is that of the live bytes, if those fell by more than noise. */
TrendPoint sampled_heap_read(const Evidence *evidence, guint index);
