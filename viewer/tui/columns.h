/* The figures at the left of the list and of annotated source: inclusive and self, in one figure. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/profile/ranking.h"
#include "viewer/text/screen.h"

typedef struct {
    const View *view;
    Figure figure;
    bool is_inclusive; /* which of the two orders the list */
} Columns;

void columns_print_headings(Screen *screen, const Columns *columns);

/* Either may be NULL, which leaves its columns blank. A wide screen also gets the other figures. */
void columns_print(Screen *screen, const Columns *columns, const uint64_t *inclusive, const Row *self);

/* Three lines on one place: its function and file, its figures in every figure, and its lesser facts. */
void columns_print_details(Screen *screen, const Analysis *analysis, const Location *location,
                           const Row *row);
