/* A cursor in a list that is taller than its window. */
#pragma once

#include "viewer/tui/display.h"

typedef struct {
    int cursor;
    int top;
    int height; /* of the window, when it was last drawn */
} Scroll;

/* Moves the cursor, perhaps past an end. Returns false if the key is not one that moves it. */
bool scroll_press(Scroll *scroll, Key key);

/* Brings the cursor back into the list, and the window to the cursor. */
void scroll_fit(Scroll *scroll, int count, int height);
