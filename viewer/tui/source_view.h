/* One source file, with the figures of its lines in the margin. */
#pragma once

#include "viewer/tui/columns.h"
#include "viewer/tui/scroll.h"

typedef struct {
    const char *file;
    const char *const *lines;
    int line_count;
    const Row **rows; /* by line, from 0 */
    Scroll scroll;
    int shift; /* how many characters of each line have gone off to the left */
} SourceView;

/* Starts on the location's line. NULL if its file cannot be read. */
SourceView *source_view_new(const Profile *profile, const Location *location);
void source_view_free(SourceView *view);

/* Takes the figures from a newer profile of the same run. */
void source_view_reload(SourceView *view, const Profile *profile);

/* Adds the headings and then `height` lines. */
void source_view_draw(Sheet *sheet, SourceView *view, const Columns *columns, int height);

void source_view_press(SourceView *view, const Columns *columns, Key key);

/* Moves to the nearest line that holds the text, `step` being 1 or -1. Returns false if none does. */
bool source_view_find(SourceView *view, const GString *search, int step);
