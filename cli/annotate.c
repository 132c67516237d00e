/* heapprof annotate: a source file with figures in the margin. */
#include "viewer/text/annotate.h"
#include "cli/argument.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/profile_arguments.h"
#include "cli/terminal.h"

#include <stdlib.h>

enum { KEY_CONTEXT = 0x100 };

typedef struct {
    ProfileArguments *profile;
    Screen screen;
    const char *source;
    int context;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to show:", 2},
    {"context", KEY_CONTEXT, "N", 0, "Only the lines with figures, and N lines around each", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        state->child_inputs[1] = &arguments->screen;
        return 0;
    case KEY_CONTEXT:
        arguments->context = (int)argument_count(state, "--context", text);
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->source)
            return ARGP_ERR_UNKNOWN;
        arguments->source = text;
        return 0;
    case ARGP_KEY_NO_ARGS:
        if (!arguments->source)
            argument_fail(state, "name the source file to annotate");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "SOURCE [LOGS...]",
    .doc = "Print a source file with what each line allocates. SOURCE is a path, or just the file's name."
           "\vExamples:\n"
           "  heapprof annotate src/main.rs\n"
           "  heapprof annotate --context 3 parse.c logs",
    .children = (const struct argp_child[]){{.argp = &profile_argp}, {.argp = &terminal_argp}, {0}},
};

int annotate_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {.profile = &profile_arguments, .screen = terminal_screen(), .context = -1};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    profile_arguments.options.with_inclusive = true;

    g_autoptr(GError) error = NULL;
    g_autoptr(Analysis) analysis = profile_arguments_load(&profile_arguments, &error);
    if (!analysis ||
        !annotate_print(&arguments.screen, analysis->view, arguments.source, arguments.context, &error))
        return message_fail(error);
    return EXIT_SUCCESS;
}
