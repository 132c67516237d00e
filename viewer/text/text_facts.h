/* The lesser facts on a row, in words: its library call, sizes, lifetimes, growth, waste and advice. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "viewer/text/screen.h"

typedef struct {
    Figure sort; /* its fact comes first */
    bool is_inclusive;
    bool
        has_columns; /* for the size, the lifetime, the short-lived and the most live, so they are left out */
    bool is_fitted;  /* facts that pass the screen's edge are dropped, not wrapped */
    int indent;
} FactLayout;

/* Prints nothing for a row that allocates nothing itself. */
void text_facts_print(Screen *screen, const Analysis *analysis, const Row *row, FactLayout layout);

static inline Label label_typical_size(const Row *row)
{
    return label_bytes(histogram_typical(&row->details.sizes));
}

static inline Label label_typical_lifetime(const Row *row)
{
    return label_duration(histogram_typical(&row->details.lifetimes) * TICK_NS);
}
