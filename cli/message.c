/* Prints messages so that no name inside one can drive the terminal. */
#include "cli/message.h"

#include "analyzer/base/error.h"

#include <stdio.h>

static void append_printable(GString *line, const char *text)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(line, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void message_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = g_string_new("heapprof: ");
    append_printable(line, text);
    g_string_append_c(line, '\n');
    fputs(line->str, stderr);
}

int message_fail(const GError *error)
{
    message_print("%s", error->message);
    return g_error_matches(error, HEAPPROF_ERROR, HEAPPROF_ERROR_USAGE) ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
}
