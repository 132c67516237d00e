/* Lines of styled characters in memory, written through a Screen as the text report is. */
#pragma once

#include "viewer/text/screen.h"

typedef struct {
    gunichar character;
    Style style;
} Glyph;

typedef struct {
    GArray *glyphs; /* Glyph */
    bool is_bar;    /* shown in reverse across the whole width, as the cursor and the status line are */
} SheetLine;

typedef struct {
    Screen screen;
    GArray *lines; /* SheetLine; the last is the one being written */
} Sheet;

/* Takes its size and abilities from `model`. */
Sheet *sheet_new(const Screen *model);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* How many lines have been ended. */
int sheet_height(const Sheet *sheet);

/* Drops lines from the end, or adds empty ones. */
void sheet_set_height(Sheet *sheet, int height);

/* Ends the line being written. */
void sheet_end_line(Sheet *sheet, bool is_bar);

/* Adds those of another sheet's lines from `first` on, at most `count`. */
void sheet_append(Sheet *sheet, const Sheet *other, int first, int count);
