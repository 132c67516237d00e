/* heapprof diff: what changed between two runs. */
#include "cli/argument.h"
#include "cli/change_arguments.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "viewer/json/change_json.h"
#include "viewer/text/change_output.h"

#include <stdlib.h>

enum { KEY_SORT = 0x100, USUAL_TOP = 10 };

typedef struct {
    ProfileArguments *profile;
    Screen screen;
    ChangeArguments output;
    bool has_sort;
    Figure sort;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to show:", 2},
    {"sort", KEY_SORT, "KEY", 0,
     "calls, bytes, peak or live; the default is the greatest share of any of them", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        state->child_inputs[1] = &arguments->screen;
        state->child_inputs[2] = &arguments->output;
        return 0;
    case KEY_SORT:
        arguments->has_sort = true;
        arguments->sort = argument_figure(state, "--sort", text, MAIN_FIGURES);
        return 0;
    case ARGP_KEY_END:
        if (!arguments->profile->paths || g_strv_length(arguments->profile->paths) != 2)
            argument_fail(state,
                          "name two runs, OLD and NEW: each a log, a directory of logs or a saved report");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "OLD NEW",
    .doc = "Show how each line's allocations changed. OLD and NEW are each a log, a directory of logs or a "
           "saved report. A log from 'record' needs the binary that made it, so save a report before you "
           "rebuild."
           "\vExamples:\n"
           "  heapprof report --json --top 0 logs > old.json\n"
           "  heapprof diff old.json logs              after a change and a new run\n"
           "  heapprof diff --markdown old.json logs   for a pull request",
    .children =
        (const struct argp_child[]){
            {.argp = &profile_argp}, {.argp = &terminal_argp}, {.argp = &change_argp}, {0}},
};

int diff_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {
        .profile = &profile_arguments, .screen = terminal_screen(), .output.last_format = FORMAT_JSON};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);

    g_autoptr(GError) error = NULL;
    g_autoptr(Digest) before = digest_load(profile_arguments.paths[0], &profile_arguments, &error);
    if (before)
        digest_lend_definitions(before, &profile_arguments.options);
    g_autoptr(Digest) after =
        before ? digest_load(profile_arguments.paths[1], &profile_arguments, &error) : NULL;
    g_autoptr(Comparison) comparison = after ? comparison_new(before, after, &error) : NULL;
    if (!comparison)
        return message_fail(error);
    comparison_note_suppressions(comparison);
    if (arguments.has_sort)
        comparison_sort(comparison, arguments.sort);
    size_t top = change_arguments_top(&arguments.output, USUAL_TOP);
    if (arguments.output.format == FORMAT_JSON)
        comparison_print_json(stdout, comparison, top);
    else if (arguments.output.format == FORMAT_MARKDOWN)
        comparison_print_markdown(stdout, comparison, top);
    else
        comparison_print_text(&arguments.screen, comparison, top);
    return EXIT_SUCCESS;
}
