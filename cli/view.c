/* heapprof view: one HTML page, opened in a browser where there is one. */
#include "cli/change_arguments.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "viewer/html/page.h"

#include <stdlib.h>

#define DEFAULT_PAGE "heapprof.html"

enum { KEY_NO_SOURCE = 0x100, KEY_BASELINE };

typedef struct {
    ProfileArguments *profile;
    const char *output;
    const char *baseline;
    bool with_source;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to write:", 1},
    {"output", 'o', "PAGE", 0, "Write PAGE, or - for standard output, and open nothing", 0},
    {"no-source", KEY_NO_SOURCE, NULL, 0, "Leave source text out; names, paths and the command line stay", 0},
    {"baseline", KEY_BASELINE, "OLD", 0,
     "Colour by the change from OLD: a saved report, a log or a directory of logs", 0},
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
    case KEY_BASELINE:
        arguments->baseline = text;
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
        "  heapprof view --baseline old.json logs   what a change did\n"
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

/* A stretch of a run that leaks can look healthy, so the page gives the run's verdict too. */
static Analysis *load_whole_run(const ProfileArguments *arguments, GError **error)
{
    ProfileArguments whole = PROFILE_ARGUMENTS_INIT;
    whole.paths = arguments->paths;
    whole.options.all_runs = arguments->options.all_runs;
    whole.options.process = arguments->options.process;
    whole.options.symbols = arguments->options.symbols;
    whole.options.suppressions = arguments->options.suppressions;
    return profile_arguments_load(&whole, error);
}

static bool write_page(FILE *stream, const Arguments *arguments, bool *has_source, GError **error)
{
    LoadOptions *load_options = &arguments->profile->options;
    g_autoptr(Digest) before = NULL;
    if (arguments->baseline) {
        if (!(before = digest_load(arguments->baseline, arguments->profile, error)))
            return false;
        digest_lend_definitions(before, load_options);
        load_options->with_inclusive = true;
    }
    page_prepare(load_options);
    g_autoptr(Analysis) analysis = profile_arguments_load(arguments->profile, error);
    if (!analysis)
        return false;
    g_autoptr(Digest) after = before ? digest_of_analysis(analysis, "this run") : NULL;
    g_autoptr(Comparison) comparison = NULL;
    if (before && !(comparison = comparison_new(before, after, error)))
        return false;
    if (comparison)
        comparison_note_suppressions(comparison);
    g_autoptr(Analysis) whole = NULL;
    if (analysis->profile->has_range && !(whole = load_whole_run(arguments->profile, error)))
        return false;
    *has_source = page_print(stream, analysis, &(PageOptions){arguments->with_source, whole, comparison});
    return true;
}

int view_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {&profile_arguments, .with_source = true};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    const char *path = arguments.output ? arguments.output : DEFAULT_PAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(OutputFile) output = output_file_open(path, &error);
    bool has_source = false;
    if (!output || !write_page(output_file_stream(output), &arguments, &has_source, &error) ||
        !output_file_commit(output, &error))
        return message_fail(error);

    message_print("wrote %s%s", g_str_equal(path, "-") ? "the page" : path,
                  has_source ? "; it holds source text, which --no-source leaves out" : "");
    if (!arguments.output && has_desktop())
        open_in_browser(path);
    return EXIT_SUCCESS;
}
