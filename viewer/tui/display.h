/* The terminal in full-screen mode: shows sheets and reads keys. The only code that calls ncurses. */
#pragma once

#include "viewer/tui/sheet.h"

/* A Unicode character, or one of these. */
typedef int Key;
enum {
    PRESS_QUIT = -32, /* a signal asks for it, or the terminal has gone */
    PRESS_NOTHING,    /* the time ran out, or the window has a new size */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_HELP,
    PRESS_ERASE,
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
};

/* Takes over the terminal on standard input and output. Fails if TERM names none that can move its cursor. */
bool display_open(bool has_colour, GError **error);

/* Gives the terminal back as it was. Returns the signal that asked to quit, or 0. */
int display_close(void);

/* Sets the screen's width and height to the terminal's. */
void display_measure(Screen *screen);

/* What does not fit is cut off. Characters that the locale lacks are shown as '?'. */
void display_show(const Sheet *sheet);

Key display_read_key(int timeout_ms);
