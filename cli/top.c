/* heapprof top: browse a profile in the terminal, and follow a program that still runs. */
#include "cli/argument.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/profile_arguments.h"
#include "cli/terminal.h"
#include "viewer/tui/browser.h"

#include <stdlib.h>
#include <unistd.h>

enum { KEY_SORT = 0x100, KEY_BY, KEY_INCLUSIVE };

typedef struct {
    ProfileArguments *profile;
    BrowserOptions browser;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to show at first:", 2},
    {"sort", KEY_SORT, "KEY", 0, "calls, bytes, peak or live; the default suits the verdict", 0},
    {"by", KEY_BY, "GROUP", 0, "line (the default), function or holder", 0},
    {"inclusive", KEY_INCLUSIVE, NULL, 0, "Sort by what a row and the code that it calls allocate", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    BrowserOptions *browser = &arguments->browser;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        state->child_inputs[1] = &browser->screen;
        return 0;
    case KEY_SORT:
        browser->figure = argument_figure(state, "--sort", text, MAIN_FIGURES);
        return 0;
    case KEY_BY:
        browser->starts_at_holders = g_ascii_strcasecmp(text, "holder") == 0;
        browser->kind = g_ascii_strcasecmp(text, "function") == 0 ? GROUP_FUNCTION : GROUP_LINE;
        if (!browser->starts_at_holders && g_ascii_strcasecmp(text, group_kind_name(browser->kind)) != 0)
            argument_fail(state, "--by takes line, function or holder, not '%s'", text);
        return 0;
    case KEY_INCLUSIVE:
        browser->is_inclusive = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[LOGS...]",
    .doc =
        "Browse lines, their callers and callees, and annotated source; press ? there for the keys. If the "
        "program still runs, the figures follow it. LOGS are as for 'heapprof report'."
        "\vExamples:\n"
        "  heapprof top                       the newest run here\n"
        "  heapprof top --sort live logs      what a running server holds now",
    .children = (const struct argp_child[]){{.argp = &profile_argp}, {.argp = &terminal_argp}, {0}},
};

static bool is_running(const LogSet *logs)
{
    for (guint i = 0; i < logs->entries->len; i++)
        if (g_array_index(logs->entries, LogEntry, i).summary.is_running)
            return true;
    return false;
}

int top_main(int argc, char **argv)
{
    g_auto(ProfileArguments) chosen = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {&chosen, {.screen = terminal_screen(), .figure = FIGURE_NONE, .kind = GROUP_LINE}};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    chosen.options.selection.group = GROUP_FUNCTION;
    chosen.options.with_inclusive = true;
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        message_print("top needs a terminal (over SSH, use 'ssh -t'); for plain text, use 'heapprof report'");
        return EXIT_BAD_USAGE;
    }

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) paths = profile_arguments_paths(&chosen);
    g_autoptr(LogSet) logs = log_set_choose((const char *const *)paths, chosen.options.all_runs, &error);
    if (!logs)
        return message_fail(error);
    chosen.options.followed = is_running(logs) ? (const char *const *)paths : NULL;
    g_autoptr(Loader) loader = analysis_loader_new(logs, &chosen.options);
    ProgressLine line = progress_line_start();
    Analysis *analysis = analysis_read(loader, &(Progress){progress_line_update, &line}, &error);
    progress_line_erase(&line);
    if (!analysis ||
        !browser_run(analysis, chosen.options.followed ? loader : NULL, &arguments.browser, &error))
        return message_fail(error);
    return EXIT_SUCCESS;
}
