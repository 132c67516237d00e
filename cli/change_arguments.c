/* Parses the output options of `diff` and `check`, and tells logs from saved reports. */
#include "cli/change_arguments.h"

#include "analyzer/compare/caveats.h"
#include "analyzer/compare/saved_report.h"
#include "cli/argument.h"

enum { KEY_FORMAT = 0x400, KEY_JSON, KEY_MARKDOWN, KEY_TOP };

static const struct argp_option options[] = {
    {"format", KEY_FORMAT, "FORMAT", 0, "text, markdown or json; check also has bencher", 2},
    {"json", KEY_JSON, NULL, 0, "Short for --format json", 0},
    {"markdown", KEY_MARKDOWN, NULL, 0, "Short for --format markdown", 0},
    {"top", KEY_TOP, "N", 0, "List N lines, or all with 0", 0},
    {0},
};

static ChangeFormat parse_format(const struct argp_state *state, const char *text, ChangeFormat last)
{
    static const char *const names[][2] = {
        {"text", "txt"}, {"markdown", "md"}, {"json", "json"}, {"bencher", "bmf"}};
    for (ChangeFormat format = FORMAT_TEXT; format <= last; format++)
        if (g_ascii_strcasecmp(text, names[format][0]) == 0 ||
            g_ascii_strcasecmp(text, names[format][1]) == 0)
            return format;
    argument_fail(state, "--format takes text, markdown%s, not '%s'",
                  last == FORMAT_BENCHER ? ", json or bencher" : " or json", text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    ChangeArguments *arguments = state->input;
    switch (key) {
    case KEY_FORMAT:
        arguments->format = parse_format(state, text, arguments->last_format);
        return 0;
    case KEY_JSON:
    case KEY_MARKDOWN:
        arguments->format = key == KEY_JSON ? FORMAT_JSON : FORMAT_MARKDOWN;
        return 0;
    case KEY_TOP:
        arguments->has_top = true;
        arguments->top = argument_count(state, "--top", text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp change_argp = {.options = options, .parser = parse_option};

size_t change_arguments_top(const ChangeArguments *arguments, size_t usual)
{
    return arguments->has_top ? arguments->top : arguments->format == FORMAT_JSON ? 0 : usual;
}

/* A pipe is never opened here: what was read from it would be lost. */
static bool names_logs(const char *path)
{
    LogSummary summary;
    return g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, LOG_SUFFIX) ||
           (g_file_test(path, G_FILE_TEST_IS_REGULAR) && log_file_peek(path, &summary, NULL));
}

static Digest *load_saved(const char *path, const ProfileArguments *arguments, GError **error)
{
    g_autoptr(Digest) digest = saved_report_read(path, error);
    g_autoptr(GPtrArray) typed = g_ptr_array_new();
    for (char **word = arguments->options.selection.spelled; digest && *word; word++)
        g_ptr_array_add(typed, digest_keep(digest, *word));
    if (typed->len && !caveats_check_scope(digest, typed, "this command", error))
        return NULL;
    return g_steal_pointer(&digest);
}

Digest *digest_load(const char *path, const ProfileArguments *arguments, GError **error)
{
    if (!names_logs(path))
        return load_saved(path, arguments, error);
    ProfileArguments one = *arguments;
    one.paths = (char *[]){(char *)path, NULL};
    one.options.with_inclusive = true;
    g_autoptr(Analysis) analysis = profile_arguments_load(&one, error);
    return analysis ? digest_of_analysis(analysis, path) : NULL;
}
