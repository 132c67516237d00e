/* Draws the outline, and lets keys work on it. */
#pragma once

#include "viewer/tui/outline.h"

/* Prints the headings, and then at most `height` lines of the list. */
void list_pane_draw(Screen *screen, Outline *outline, int height);

/* Returns a sentence for the status line, or NULL. */
const char *list_pane_press(Outline *outline, Key key);
