/* heapprof report: totals, and the lines that allocate. */
#include "cli/report.h"

#include "analyzer/symbols/saved_symbols.h"
#include "cli/argument.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "viewer/json/report_json.h"
#include "viewer/text/text.h"

#include <stdlib.h>

enum { KEY_JSON = 0x100, KEY_TOP, KEY_SORT, KEY_BY, KEY_INCLUSIVE, KEY_OWN_FRAMES, JSON_DEFAULT_TOP = 20 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to show:", 2},
    {"json", KEY_JSON, NULL, 0, "Write JSON", 0},
    {"top", KEY_TOP, "N", 0, "Show N rows, or all with 0; the default fits the screen", 0},
    {"sort", KEY_SORT, "KEY", 0,
     "calls, bytes, peak, max-live, live, gain, size, lifetime, short-lived, growth, time, lost, unused or "
     "duplicate; the default picks the rows that matter most to the verdict",
     0},
    {"by", KEY_BY, "GROUP", 0,
     "line (the default), function, stack, thread, module, crate, tag, test or holder", 0},
    {"own-frames", KEY_OWN_FRAMES, NULL, 0, "Show stacks by your own frames, with those of libraries folded",
     0},
    {"inclusive", KEY_INCLUSIVE, NULL, 0, "Count in each row what the code that it calls allocates", 0},
    {0},
};

static GroupKind parse_group(const struct argp_state *state, const char *text)
{
    for (GroupKind kind = GROUP_LINE; kind < GROUP_KIND_COUNT; kind++)
        if (g_ascii_strcasecmp(text, group_kind_name(kind)) == 0)
            return kind;
    argument_fail(state,
                  "--by takes line, function, stack, thread, module, crate, tag, test or holder, not '%s'",
                  text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    ReportArguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        *arguments = (ReportArguments){.profile = PROFILE_ARGUMENTS_INIT,
                                       .screen = terminal_screen(),
                                       .ranking = {.sort = FIGURE_NONE, .top = TOP_TO_FIT}};
        state->child_inputs[0] = &arguments->profile;
        state->child_inputs[1] = &arguments->screen;
        return 0;
    case KEY_JSON:
        arguments->is_json = arguments->profile.options.with_inclusive = true;
        return 0;
    case KEY_TOP:
        arguments->ranking.top = argument_count(state, "--top", text);
        return 0;
    case KEY_SORT:
        arguments->ranking.sort = argument_figure(state, "--sort", text, ROW_FIGURES);
        return 0;
    case KEY_BY:
        arguments->ranking.is_of_holders = g_ascii_strcasecmp(text, "holder") == 0;
        arguments->profile.options.selection.group =
            arguments->ranking.is_of_holders ? GROUP_LINE : parse_group(state, text);
        arguments->has_group = true;
        return 0;
    case KEY_OWN_FRAMES:
        arguments->profile.options.selection.has_own_frames = true;
        if (!arguments->has_group)
            arguments->profile.options.selection.group = GROUP_STACK;
        return 0;
    case KEY_INCLUSIVE:
        arguments->ranking.is_inclusive = arguments->profile.options.with_inclusive = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp report_argp = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &profile_argp}, {.argp = &terminal_argp}, {0}},
};

static const struct argp parser = {
    .args_doc = "[LOGS...]",
    .doc =
        "Explain RSS, and show which lines allocate. LOGS are log files or directories of them; the default "
        "is HEAPPROF_DIR, or else the current directory."
        "\vExamples:\n"
        "  heapprof report                          the newest run here\n"
        "  heapprof report --sort peak --top 20     what the heap held at its peak\n"
        "  heapprof report --by holder              which variables keep the blocks\n"
        "  heapprof report --own-frames --filter parse.c:120\n"
        "                                           how one line is reached\n"
        "  heapprof report --from 10s --to 1min     leave out the start-up\n"
        "  heapprof report --last 10m --sort gain   what has grown lately\n"
        "  heapprof report --json --top 0 logs      everything, for a script",
    .children = (const struct argp_child[]){{.argp = &report_argp}, {0}},
};

/* NULL, with no error, if the head start has come to nothing. */
static Analysis *conclude(Loader *head_start, const LogSet *logs, GError **error)
{
    ProgressLine progress = progress_line_start();
    loader_conclude(head_start, logs);
    Analysis *analysis = analysis_read(head_start, &(Progress){progress_line_update, &progress}, error);
    progress_line_erase(&progress);
    return analysis;
}

int report_print(ReportArguments *arguments, const LogSet *logs, Loader *head_start)
{
    g_autoptr(GError) error = NULL;
    /* The command ends next, and freeing this piece by piece can take a tenth of its time. */
    static Analysis *volatile analysis;
    analysis = head_start ? conclude(head_start, logs, &error) : NULL;
    if (!analysis && !error) {
        loader_free(head_start);
        analysis = profile_arguments_read(&arguments->profile, logs, &error);
    }
    if (!analysis)
        return message_fail(error);
    if (arguments->is_json) {
        if (arguments->ranking.top == TOP_TO_FIT)
            arguments->ranking.top = JSON_DEFAULT_TOP;
        report_print_json(stdout, analysis, arguments->ranking);
    } else {
        text_report_print(&arguments->screen, analysis, arguments->ranking);
    }
    fflush(stdout);
    if (arguments->log_bytes)
        *arguments->log_bytes += saved_symbols_keep(analysis->profile->symbolizer);
    return EXIT_SUCCESS;
}

int report_main(int argc, char **argv)
{
    ReportArguments arguments;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    g_autoptr(GError) error = NULL;
    g_autoptr(LogSet) logs = profile_arguments_choose(&arguments.profile, &error);
    int status = logs ? report_print(&arguments, logs, NULL) : message_fail(error);
    profile_arguments_clear(&arguments.profile);
    return status;
}
