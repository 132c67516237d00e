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
} SourcePane;

/* Starts on the location's line. NULL if its file cannot be read. */
SourcePane *source_pane_new(const View *view, const Location *location);
void source_pane_free(SourcePane *source);

/* Takes the figures from a newer view of the same run. */
void source_pane_reload(SourcePane *source, const View *view);

/* Prints the headings, and then at most `height` lines of the list. */
void source_pane_draw(Screen *screen, SourcePane *source, const Columns *columns, int height);

void source_pane_press(SourcePane *source, const Columns *columns, Key key);

/* Moves to the nearest line that holds the text, `step` being 1 or -1. Returns false if none does. */
bool source_pane_find(SourcePane *source, const GString *search, int step);
