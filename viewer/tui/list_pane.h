/* Draws the outline, and lets keys work on it. */
#pragma once

#include "viewer/tui/outline.h"

/* Adds the headings and then `height` lines. */
void list_pane_draw(Sheet *sheet, Outline *outline, int height);

/* Returns a sentence for the status line, or NULL. */
const char *list_pane_press(Outline *outline, Key key);
