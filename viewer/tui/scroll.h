/* A cursor in a list that is taller than its window. */
#pragma once

#include "viewer/tui/display.h"

typedef struct {
    int cursor;
    int top;
    int height; /* of the window, when it was last drawn */
} Scroll;

/* Moves the cursor if the key is one that does so, perhaps past an end until the list is next drawn. */
void scroll_press(Scroll *scroll, Key key);

/* Brings the cursor back into the list, and the window to the cursor. Returns where the window ends. */
int scroll_fit(Scroll *scroll, int count, int height);
