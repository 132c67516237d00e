/* heapprof export: a profile in the format of another viewer. */
#include "viewer/export/export.h"
#include "cli/argument.h"
#include "cli/commands.h"
#include "cli/export_portable.h"
#include "cli/limit_text.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "cli/profile_arguments.h"
#include "preload/format/size_text.h"

#include <stdlib.h>
#include <unistd.h>

#define FORMAT_NAMES "dhat, firefox, folded, massif, portable, pprof, speedscope or svg"

enum {
    KEY_FORMAT = 'f',
    KEY_OUTPUT = 'o',
    KEY_METRIC = 0x100,
    KEY_BY,
    KEY_OWN_FRAMES,
    KEY_MAX_SIZE,
    KEY_WITH_SOURCE
};

typedef struct {
    ProfileArguments *profile;
    ExportOptions export; /* what is not set is left to the format */
    const char *path;
    bool has_figure;
    bool is_by_function;
    bool is_own_only;
    bool with_source;
} Arguments;

/* It is a log, and shares nothing with the formats that are written from a call tree. */
static const ExportFormat portable_format = {.name = "portable", .suffix = LOG_SUFFIX};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to write:", 1},
    {"format", KEY_FORMAT, "FORMAT", 0, FORMAT_NAMES "; not needed if FILE's name tells it", 0},
    {"output", KEY_OUTPUT, "FILE", 0,
     "Write FILE, or standard output for '-'; a name ending in .gz compresses", 0},
    {"metric", KEY_METRIC, "METRIC", 0,
     "Weigh stacks by calls, bytes, peak or live; or draw the holders, by retained", 0},
    {"by", KEY_BY, "GROUP", 0, "Tell frames apart by line (the default) or only by function", 0},
    {"own-frames", KEY_OWN_FRAMES, NULL, 0,
     "Leave out the frames of libraries, so that stacks end in your line", 0},
    {"max-size", KEY_MAX_SIZE, "SIZE", 0,
     "Merge the lightest stacks to stay within SIZE; the default is 4 to 32 MiB, by format", 0},
    {"with-source", KEY_WITH_SOURCE, NULL, 0, "Put your own source files into a portable log", 0},
    {0},
};

static const ExportFormat *parse_format(const struct argp_state *state, const char *text)
{
    for (const ExportFormat *const *format = export_formats; *format; format++)
        if (g_ascii_strcasecmp(text, (*format)->name) == 0)
            return *format;
    if (g_ascii_strcasecmp(text, portable_format.name) == 0)
        return &portable_format;
    argument_fail(state, "--format takes " FORMAT_NAMES ", not '%s'", text);
}

static const ExportFormat *format_of_path(const struct argp_state *state, const char *path)
{
    g_autofree char *name = g_ascii_strdown(path ? path : "", -1);
    if (g_str_has_suffix(name, ".gz"))
        *strrchr(name, '.') = '\0';
    for (const ExportFormat *const *format = export_formats; *format; format++)
        if (g_str_has_suffix(name, (*format)->suffix))
            return *format;
    if (g_str_has_suffix(name, portable_format.suffix))
        return &portable_format;
    g_clear_pointer(&name, g_free);
    argument_fail(state, "choose a format with --format: " FORMAT_NAMES);
}

static void check_portable_options(const struct argp_state *state, const Arguments *arguments)
{
    if (arguments->has_figure || arguments->is_by_function || arguments->is_own_only ||
        arguments->export.max_bytes || export_portable_is_narrowed(&arguments->profile->options))
        argument_fail(state, "a portable log holds the whole run; give the options that filter or shape it "
                             "to the command that reads it");
    if (g_str_has_suffix(arguments->path, ".gz"))
        argument_fail(state, "a portable log is compressed already; give it a name that ends in " LOG_SUFFIX);
}

static void check_retained_options(const struct argp_state *state, const Arguments *arguments)
{
    if (!(arguments->export.format->choices & FIGURE_BIT(FIGURE_RETAINED)))
        argument_fail(state, "--metric retained needs a flame graph: --format svg, folded or speedscope");
    if (selection_filters(&arguments->profile->options.selection))
        argument_fail(state, "holders are of all blocks, so --metric retained takes no --filter or --focus");
}

static void fill_defaults(const struct argp_state *state, Arguments *arguments)
{
    ExportOptions *export = &arguments->export;
    if (!export->format)
        export->format = format_of_path(state, arguments->path);
    const ExportFormat *format = export->format;
    if (!arguments->path && isatty(STDOUT_FILENO))
        argument_fail(state, "name a file with -o, or standard output with '-o -'");
    if (!arguments->path)
        arguments->path = "-";
    if (format == &portable_format) {
        check_portable_options(state, arguments);
        return;
    }
    if (arguments->with_source)
        argument_fail(state, "--with-source is only for --format portable");
    if (export->figure == FIGURE_RETAINED)
        check_retained_options(state, arguments);
    if (arguments->has_figure && !((format->choices | format->held) & FIGURE_BIT(export->figure))) {
        message_print("note: the %s format cannot show that metric, so --metric is ignored", format->name);
        arguments->has_figure = false;
    }
    if (!arguments->has_figure)
        export->figure = format->default_figure;
    if (!export->max_bytes)
        export->max_bytes = format->default_max_bytes;
    export->is_gzipped = format->is_gzipped || g_str_has_suffix(arguments->path, ".gz");
    export->style = format->style;
    if (arguments->is_own_only)
        export->style.shown = SHOW_OWN;
    if (arguments->is_by_function)
        export->style.identity = SAME_FUNCTION;
    arguments->profile->options.cells = format->cells;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        return 0;
    case KEY_FORMAT:
        arguments->export.format = parse_format(state, text);
        return 0;
    case KEY_OUTPUT:
        arguments->path = text;
        return 0;
    case KEY_METRIC:
        arguments->export.figure =
            argument_figure(state, "--metric", text, MAIN_FIGURES | FIGURE_BIT(FIGURE_RETAINED));
        arguments->has_figure = true;
        return 0;
    case KEY_BY:
        arguments->is_by_function = g_ascii_strcasecmp(text, "function") == 0;
        if (!arguments->is_by_function && g_ascii_strcasecmp(text, "line") != 0)
            argument_fail(state, "--by takes line or function, not '%s'", text);
        return 0;
    case KEY_OWN_FRAMES:
        arguments->is_own_only = true;
        return 0;
    case KEY_WITH_SOURCE:
        arguments->with_source = true;
        return 0;
    case KEY_MAX_SIZE:
        if (!size_text_parse(text, &arguments->export.max_bytes) || !arguments->export.max_bytes)
            argument_fail(state, "--max-size takes a size, such as 512K or 64MiB, not '%s'%s", text,
                          limit_refusal_hint(text));
        return 0;
    case ARGP_KEY_SUCCESS:
        fill_defaults(state, arguments);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[LOGS...]",
    .doc = "Write a profile for another viewer, or a log for another machine. LOGS are log files or "
           "directories of them; the default is "
           "HEAPPROF_DIR, or else the current directory."
           "\vExamples:\n"
           "  heapprof export -o heap.svg                     a flame graph of bytes\n"
           "  heapprof export -o peak.svg --metric peak       of the heap at its peak\n"
           "  heapprof export -o held.svg --metric retained   of who holds the blocks\n"
           "  heapprof export --format pprof -o heap.pb.gz    for 'go tool pprof'\n"
           "  heapprof export --format firefox -o heap.json   threads over time\n"
           "  heapprof export -o run.heapprof                 a log that needs no binaries\n"
           "  heapprof export --format folded --metric calls | inferno-flamegraph",
    .children = (const struct argp_child[]){{.argp = &profile_argp}, {0}},
};

int export_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    Arguments arguments = {.profile = &profile_arguments};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.export.format == &portable_format)
        return export_portable(&profile_arguments, arguments.path, arguments.with_source);

    g_autoptr(GError) error = NULL;
    g_autoptr(OutputFile) output = output_file_open(arguments.path, &error);
    if (!output)
        return message_fail(error);
    FILE *stream = output_file_stream(output);
    if (arguments.export.is_gzipped && isatty(fileno(stream))) {
        message_print("this export is binary, and would garble the terminal; name a file with -o");
        return EXIT_BAD_USAGE;
    }
    g_autoptr(Analysis) analysis = profile_arguments_load(&profile_arguments, &error);
    if (!analysis)
        return message_fail(error);
    g_autofree char *caveats = export_write(stream, analysis->view, &arguments.export, &error);
    if (!caveats || !output_file_commit(output, &error))
        return message_fail(error);

    for (guint i = 0; i < analysis->view->warning_count; i++)
        message_print("note: %s", analysis->view->warnings[i]);
    if (*caveats)
        message_print("note: %s", caveats);
    if (!g_str_equal(arguments.path, "-") && isatty(STDERR_FILENO))
        message_print("wrote %s; %s", arguments.path, arguments.export.format->viewer);
    return EXIT_SUCCESS;
}
