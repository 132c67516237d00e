/*
 * A checkpoint keeps the finer figures of a track only once, for all of its calls: its *traits*. Each
 * turnover gets its share of them, so they are exact over the whole past, and estimates over a part of it.
 *
 * They are varints: the most bytes that were live; the sum of lifetimes; the histograms of sizes, lifetimes
 * and durations, each as its first bin, its length, and each bin's count and sum; the growth by realloc and
 * by moves, as the fields of a Growth; the undershoot, the timed calls, the aligned calls, the alignment; and
 * the bits of the two variances. Whatever is missing at the end is zero.
 */
#pragma once

#include "analyzer/heap/figures.h"
#include "analyzer/log/log_reader.h"

void traits_write(GByteArray *traits, const Figures *figures, const Details *details);

/* How a turnover's traits are to be taken. */
typedef struct {
    uint64_t offset_ticks; /* of the log's start */
    bool is_past_whole;    /* all earlier turnovers have counted */
} TraitsFrame;

/* `details` may be NULL. */
void traits_add_share(Figures *figures, Details *details, const Turnover *turnover, TraitsFrame frame);
