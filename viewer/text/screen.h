/* Writes lines of styled text for a terminal. No control character in the text gets through. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_PLACE, STYLE_HOT, STYLE_WARNING } Style;

/* Takes each character as it is to be shown: a printable one, or '\n' at the end of a line. */
typedef void ScreenSink(Style style, gunichar character);

typedef struct {
    FILE *stream;
    ScreenSink *sink; /* if set, it gets the text instead of the stream */
    int width;
    int height;
    bool has_colour;
    bool has_unicode;
    int column;     /* where the next text goes */
    int line_count; /* of those that have ended */
} Screen;

/* How many columns the text takes on a screen. */
int screen_text_width(const char *text);

void screen_print(Screen *screen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, and ends the line. */
#define screen_print_line(screen, ...) (screen_print(screen, __VA_ARGS__), screen_end_line(screen))

/* Prints at most `width` columns of the text, and marks a cut. */
void screen_print_cut(Screen *screen, Style style, const char *text, int width);

static inline void screen_print_fitted(Screen *screen, Style style, const char *text)
{
    screen_print_cut(screen, style, text, screen->width - screen->column);
}

/* After a gap, prints as much of the text as fits the line, if that is more than a little. Takes NULL. */
void screen_print_aside(Screen *screen, Style style, const char *text);

void screen_print_note(Screen *screen, const char *sentence);

/* Prints the text from the current column on, breaking it between words, and ends the line. */
void screen_print_wrapped(Screen *screen, Style style, const char *text);

/* The same, with later lines starting at column `indent`. */
void screen_print_hanging(Screen *screen, Style style, const char *text, int indent);

/* Moves right, if the column has not been passed. */
void screen_pad(Screen *screen, int column);

void screen_end_line(Screen *screen);
