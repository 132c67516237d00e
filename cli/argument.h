/* The value of one option, and the usage error for a bad one. */
#pragma once

#include "analyzer/base/figure.h"

#include <argp.h>
#include <glib.h>

/* The value of an option that takes a whole number; anything else is a usage error. */
unsigned argument_count(const struct argp_state *state, const char *option, const char *text);

/* The value of an option that takes one of some figures; anything else is a usage error. */
Figure argument_figure(const struct argp_state *state, const char *option, const char *text,
                       FigureSet choices);

/* Where logs go and are sought if no argument says: HEAPPROF_DIR, or else the current directory. */
const char *argument_default_directory(void);

/* Prints the message and how to get help, and exits. Unlike argp_error, it lets no control character by. */
G_NORETURN void argument_fail(const struct argp_state *state, const char *format, ...) G_GNUC_PRINTF(2, 3);
