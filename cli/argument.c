/* Reads the value of one option. */
#include "cli/argument.h"

#include "cli/message.h"

#include <stdlib.h>

void argument_fail(const struct argp_state *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    message_print("%s; see '%s --help'", text, state->name);
    g_free(text);
    exit(EXIT_BAD_USAGE);
}

unsigned argument_count(const struct argp_state *state, const char *option, const char *text)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &count, NULL))
        argument_fail(state, "%s takes a whole number, not '%s'", option, text);
    return (unsigned)count;
}

Figure argument_figure(const struct argp_state *state, const char *option, const char *text,
                       FigureSet choices)
{
    Figure figure = figure_parse(text, choices);
    if (figure != FIGURE_NONE)
        return figure;
    char list[128];
    figure_list(choices, list, sizeof list);
    argument_fail(state, "%s takes %s, not '%s'", option, list, text);
}

const char *argument_default_directory(void)
{
    const char *directory = g_getenv("HEAPPROF_DIR");
    return directory && *directory ? directory : ".";
}
