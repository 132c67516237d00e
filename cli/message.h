/* What the command says on standard error, and the exit statuses that go with it. */
#pragma once

#include <glib.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

/* Prints one line that starts with "heapprof: ". Control characters and invalid UTF-8 are shown as \xNN. */
void message_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error and returns the exit status for it: `return message_fail(error);`. */
int message_fail(const GError *error);
