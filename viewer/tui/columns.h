/* The figures at the left of the list and of annotated source: inclusive and self, in one measure. */
#pragma once

#include "analyzer/profile/ranking.h"
#include "viewer/text/screen.h"

/* The sort keys that have inclusive figures. */
enum { MEASURE_COUNT = 4 };
extern const SortKey measures[MEASURE_COUNT];

typedef struct {
    const Profile *profile;
    SortKey measure;
    bool is_inclusive; /* which of the two orders the list */
} Columns;

uint64_t inclusive_value(const Inclusive *figures, SortKey measure);

const char *measure_name(const Profile *profile, SortKey measure);

void columns_print_headings(Screen *screen, const Columns *columns);

/* Either may be NULL, which leaves its columns blank. A wide screen also gets the other measures. */
void columns_print(Screen *screen, const Columns *columns, const Inclusive *inclusive, const Row *self);

/* Three lines on one place: its function and file, its figures in every measure, and its lesser facts. */
void columns_print_details(Screen *screen, const Columns *columns, const Location *location, const Row *row);
