/* What the user's terminal can show, and a line of progress on it. */
#pragma once

#include "viewer/text/screen.h"

#include <argp.h>

/* Standard output as it is: 80 by 24 and plain unless it is a terminal or COLUMNS and LINES say otherwise. */
Screen terminal_screen(void);

/* An argp child with --color, whose input is a Screen. */
extern const struct argp terminal_argp;

typedef struct {
    gint64 due_us; /* G_MAXINT64 if standard error is no terminal */
    bool is_shown;
} ProgressLine;

/* The line appears only once the work has taken half a second. */
ProgressLine progress_line_start(void);
void progress_line_update(void *line, double share);
void progress_line_erase(const ProgressLine *line);
