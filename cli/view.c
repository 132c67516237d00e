/* heapprof view: one HTML page, opened in a browser where there is one. */
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "cli/profile_arguments.h"
#include "viewer/html/page.h"

#include <stdlib.h>

#define DEFAULT_PAGE "heapprof.html"

enum { KEY_NO_SOURCE = 0x100 };

typedef struct {
    ProfileArguments *profile;
    const char *output;
    bool with_source;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to write:", 1},
    {"output", 'o', "PAGE", 0, "Write PAGE, or - for standard output, and open nothing", 0},
    {"no-source", KEY_NO_SOURCE, NULL, 0, "Leave source text out; names, paths and the command line stay", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        return 0;
    case 'o':
        arguments->output = text;
        return 0;
    case KEY_NO_SOURCE:
        arguments->with_source = false;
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
        "Write one web page with the diagnosis, a timeline, a flame graph, the lines and a map of the heap. "
        "It "
        "needs no server and no network. Without -o it is " DEFAULT_PAGE ", and opens if there is a desktop."
        "\vExamples:\n"
        "  heapprof view                            the newest run here\n"
        "  heapprof view -o bug.html --no-source    a page to share\n"
        "  heapprof view --from 10s --to 11s logs   one second, in finer steps",
    .children = (const struct argp_child[]){{.argp = &profile_argp}, {0}},
};

static bool has_desktop(void)
{
    const char *x11 = g_getenv("DISPLAY");
    const char *wayland = g_getenv("WAYLAND_DISPLAY");
    return (x11 && *x11) || (wayland && *wayland);
}

static void open_in_browser(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async(NULL, (char *[]){"xdg-open", absolute, NULL}, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                       NULL, NULL, &error))
        message_print("%s; open %s in a browser yourself", error->message, absolute);
}

int view_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {&profile_arguments, NULL, true};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    const char *path = arguments.output ? arguments.output : DEFAULT_PAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(OutputFile) output = output_file_open(path, &error);
    if (!output)
        return message_fail(error);
    profile_arguments.options.cells = CELLS_OF_CHANGES;
    g_autoptr(Analysis) analysis = profile_arguments_load(&profile_arguments, &error);
    if (!analysis)
        return message_fail(error);
    bool has_source = page_print(output_file_stream(output), analysis, arguments.with_source);
    if (!output_file_commit(output, &error))
        return message_fail(error);

    message_print("wrote %s%s", g_str_equal(path, "-") ? "the page" : path,
                  has_source ? "; it holds source text, which --no-source leaves out" : "");
    if (!arguments.output && has_desktop())
        open_in_browser(path);
    return EXIT_SUCCESS;
}
