/* Asks the terminal and the environment. */
#include "cli/terminal.h"

#include "cli/argument.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { KEY_COLOR = 0x300, MIN_WIDTH = 60, FIRST_PROGRESS_US = 500000, NEXT_PROGRESS_US = 100000 };

static bool is_capable_terminal(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static int dimension(const char *variable, int measured, int usual)
{
    const char *text = g_getenv(variable);
    guint64 value = 0;
    if (text && g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &value, NULL))
        return (int)value;
    return measured ? measured : usual;
}

static bool wants_colour(void)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return is_capable_terminal(STDOUT_FILENO) && !(no_colour && *no_colour);
}

Screen terminal_screen(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        size = (struct winsize){0};
    int width = dimension("COLUMNS", size.ws_col, 80);
    return (Screen){
        .stream = stdout,
        .width = MAX(width, MIN_WIDTH),
        .height = dimension("LINES", size.ws_row, 24),
        .has_colour = wants_colour(),
        .has_unicode = g_get_charset(NULL),
    };
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    if (key != KEY_COLOR)
        return ARGP_ERR_UNKNOWN;
    Screen *screen = state->input;
    if (g_str_equal(text, "always"))
        screen->has_colour = true;
    else if (g_str_equal(text, "never"))
        screen->has_colour = false;
    else if (g_str_equal(text, "auto"))
        screen->has_colour = wants_colour();
    else
        argument_fail(state, "--color takes auto, always or never, not '%s'", text);
    return 0;
}

static const struct argp_option options[] = {
    {"color", KEY_COLOR, "WHEN", 0, "auto (on a terminal, unless NO_COLOR is set), always or never", 2},
    {0},
};

const struct argp terminal_argp = {.options = options, .parser = parse_option};

ProgressLine progress_line_start(void)
{
    bool is_wanted = is_capable_terminal(STDERR_FILENO);
    return (ProgressLine){.due_us = is_wanted ? g_get_monotonic_time() + FIRST_PROGRESS_US : G_MAXINT64};
}

void progress_line_update(void *line, double share)
{
    ProgressLine *progress = line;
    gint64 now_us = g_get_monotonic_time();
    if (now_us < progress->due_us)
        return;
    fprintf(stderr, "\rheapprof: reading the log, %d%%", (int)(share * 100));
    *progress = (ProgressLine){now_us + NEXT_PROGRESS_US, true};
}

void progress_line_erase(const ProgressLine *line)
{
    if (line->is_shown)
        fputs("\r\033[K", stderr);
}
