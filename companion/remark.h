/* How the companion, which prints nothing itself, tells the user something that is no failure. */
#pragma once

#include <glib.h>

/* Takes one line, with no newline. */
typedef void (*RemarkFunction)(const char *format, ...) G_GNUC_PRINTF(1, 2);
