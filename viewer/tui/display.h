/* The terminal in full-screen mode: shows text and reads keys. The only code that calls ncurses. */
#pragma once

#include "viewer/text/screen.h"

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

/*
 * Starts an empty picture, and makes the screen write to it at the terminal's size. What does not fit is cut
 * off, and characters that the locale lacks are shown as '?'.
 */
void display_begin(Screen *screen);

/* The line that is being written, from 0 at the top. */
int display_line(void);

/* Goes on at the start of a line, which may lie above the top, and erases all from there down. */
void display_go_to_line(Screen *screen, int line);

/* Ends the line. A bar is shown in reverse across the whole width, as the cursor and the status line are. */
void display_end_line(Screen *screen, bool is_bar);

void display_show(void);

Key display_read_key(int timeout_ms);
