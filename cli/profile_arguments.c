/* Parses the shared arguments, and turns them into an analysis. */
#include "cli/profile_arguments.h"

#include "analyzer/base/units.h"
#include "cli/argument.h"
#include "cli/message.h"
#include "cli/terminal.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    KEY_ALL_RUNS = 0x200,
    KEY_PROCESS,
    KEY_FROM,
    KEY_TO,
    KEY_LAST,
    KEY_FILTER,
    KEY_FOCUS,
    KEY_SUPPRESSIONS,
    KEY_OWN,
    KEY_NOT_OWN,
    KEY_WRAPPER,
    KEY_NO_DEFAULT_WRAPPERS,
    KEY_SYSROOT,
    KEY_DEBUG_DIR,
    KEY_SOURCE_MAP,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to count:", 10},
    {"all-runs", KEY_ALL_RUNS, NULL, 0, "Sum every run in a directory, not only the newest", 0},
    {"process", KEY_PROCESS, "NAME|PID", 0, "Only these processes", 0},
    {"from", KEY_FROM, "TIME", 0, "Start at a time, such as 1.5s or 200ms, or with a named phase", 0},
    {"to", KEY_TO, "TIME", 0, "Stop at a time, or after a named phase", 0},
    {"last", KEY_LAST, "TIME", 0, "Start so long before the end, as in 10m or 1h30m", 0},
    {"filter", KEY_FILTER, "TEXT", 0, "Only own lines with TEXT in their place, function or source", 0},
    {"focus", KEY_FOCUS, "TEXT", 0, "Only stacks with TEXT in some frame's place or function", 0},
    {"suppressions", KEY_SUPPRESSIONS, "FILE", 0,
     "Leave out the blocks live at exit that this LeakSanitizer file names", 0},
    {NULL, 0, NULL, 0, "Whose code is whose (each may be repeated):", 11},
    {"own", KEY_OWN, "PATTERN", 0, "Count these paths, functions or modules as your code", 0},
    {"not-own", KEY_NOT_OWN, "PATTERN", 0, "Count these paths, functions or modules as a library's", 0},
    {"wrapper", KEY_WRAPPER, "PATTERN", 0, "Charge what this function allocates to its caller", 0},
    {"no-default-wrappers", KEY_NO_DEFAULT_WRAPPERS, NULL, 0, "Do not look through xmalloc and its like", 0},
    {NULL, 0, NULL, 0, "For a log that was recorded elsewhere:", 12},
    {"sysroot", KEY_SYSROOT, "DIR", 0, "Look for programs and libraries under DIR", 0},
    {"debug-dir", KEY_DEBUG_DIR, "DIR", 0, "Look for debug files in DIR too", 0},
    {"source-map", KEY_SOURCE_MAP, "OLD=NEW", 0, "Read source from NEW where its path starts with OLD", 0},
    {0},
};

/* The list borrows its words. */
static void append(char ***list, char *word)
{
    guint length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = word;
    (*list)[length + 1] = NULL;
}

static RangeEnd parse_range_end(const char *text)
{
    RangeEnd end = {0};
    if (!duration_parse(text, &end.time_ns))
        end.phase = text;
    return end;
}

static char *check_directory(const struct argp_state *state, const char *option, char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        argument_fail(state, "%s: %s is not a directory", option, path);
    return path;
}

/* Files are read once, here, because one may be a pipe. */
static void read_suppressions(ProfileArguments *arguments, const char *path)
{
    if (!arguments->suppressions)
        arguments->options.suppressions = arguments->suppressions = suppressions_new();
    GError *error = NULL;
    if (suppressions_read(arguments->suppressions, path, &error))
        return;
    int status = message_fail(error);
    g_error_free(error);
    exit(status);
}

static error_t parse_symbol_option(int key, char *text, const struct argp_state *state,
                                   SymbolOptions *symbols)
{
    switch (key) {
    case KEY_OWN:
        append(&symbols->own, text);
        return 0;
    case KEY_NOT_OWN:
        append(&symbols->not_own, text);
        return 0;
    case KEY_WRAPPER:
        append(&symbols->wrappers, text);
        return 0;
    case KEY_NO_DEFAULT_WRAPPERS:
        symbols->no_default_wrappers = true;
        return 0;
    case KEY_SYSROOT:
        symbols->sysroot = check_directory(state, "--sysroot", text);
        return 0;
    case KEY_DEBUG_DIR:
        append(&symbols->debug_dirs, check_directory(state, "--debug-dir", text));
        return 0;
    case KEY_SOURCE_MAP:
        if (!strchr(text, '='))
            argument_fail(state, "--source-map takes OLD=NEW, not '%s'", text);
        append(&symbols->source_maps, text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void spell_text(GPtrArray *words, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(words, g_strdup_printf("--%s=%s", name, value));
}

static void spell_range_end(GPtrArray *words, const char *name, RangeEnd end, uint64_t default_ns)
{
    spell_text(words, name, end.phase);
    if (!end.phase && end.time_ns != default_ns)
        g_ptr_array_add(words, g_strdup_printf("--%s=%.15gs", name, (double)end.time_ns / 1e9));
}

/* The options that shape the figures, in one spelling and order. */
static char **spell_options(const LoadOptions *chosen)
{
    GPtrArray *words = g_ptr_array_new();
    if (chosen->all_runs)
        g_ptr_array_add(words, g_strdup("--all-runs"));
    spell_text(words, "process", chosen->process);
    spell_range_end(words, "from", chosen->range.from, 0);
    spell_range_end(words, "to", chosen->range.to, UINT64_MAX);
    spell_range_end(words, "last", (RangeEnd){.time_ns = chosen->last_ns}, 0);
    spell_text(words, "filter", chosen->selection.filter);
    spell_text(words, "focus", chosen->selection.focus);
    const char *const names[] = {"own", "not-own", "wrapper"};
    char **lists[] = {chosen->symbols.own, chosen->symbols.not_own, chosen->symbols.wrappers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **pattern = lists[i]; pattern && *pattern; pattern++)
            spell_text(words, names[i], *pattern);
    if (chosen->symbols.no_default_wrappers)
        g_ptr_array_add(words, g_strdup("--no-default-wrappers"));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static void check_range(const struct argp_state *state, const LoadOptions *chosen)
{
    const TimeRange *range = &chosen->range;
    if (chosen->last_ns && (range->from.phase || range->from.time_ns))
        argument_fail(state, "--last and --from both say where to start; give one of them");
    if (chosen->last_ns && range->to.phase)
        argument_fail(state, "with --last, --to takes a time, such as 90s, and not '%s'", range->to.phase);
    if (!range->to.phase && range->to.time_ns <= range->from.time_ns)
        argument_fail(state, "--to must be later than --from, which is 0 by default");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    ProfileArguments *arguments = state->input;
    TimeRange *range = &arguments->options.range;
    switch (key) {
    case ARGP_KEY_ARGS:
        arguments->paths = g_new0(char *, state->argc - state->next + 1);
        for (char **path = arguments->paths; state->next < state->argc; path++)
            *path = state->argv[state->next++];
        return 0;
    case KEY_ALL_RUNS:
        arguments->options.all_runs = true;
        return 0;
    case KEY_PROCESS:
        arguments->options.process = text;
        return 0;
    case KEY_FROM:
        range->from = parse_range_end(text);
        return 0;
    case KEY_TO:
        range->to = parse_range_end(text);
        return 0;
    case KEY_LAST:
        if (!duration_parse(text, &arguments->options.last_ns) || !arguments->options.last_ns)
            argument_fail(state, "--last takes a time above 0, such as 30s, 10m or 1h30m, not '%s'", text);
        return 0;
    case KEY_FILTER:
        arguments->options.selection.filter = text;
        return 0;
    case KEY_FOCUS:
        arguments->options.selection.focus = text;
        return 0;
    case KEY_SUPPRESSIONS:
        read_suppressions(arguments, text);
        return 0;
    case ARGP_KEY_END:
        check_range(state, &arguments->options);
        arguments->options.selection.spelled = spell_options(&arguments->options);
        return 0;
    default:
        return parse_symbol_option(key, text, state, &arguments->options.symbols);
    }
}

const struct argp profile_argp = {.options = options, .parser = parse_option};

void profile_arguments_clear(ProfileArguments *arguments)
{
    g_clear_pointer(&arguments->suppressions, g_array_unref);
    g_clear_pointer(&arguments->options.selection.spelled, g_strfreev);
    SymbolOptions *symbols = &arguments->options.symbols;
    char **lists[] = {arguments->paths,  symbols->own,        symbols->not_own,
                      symbols->wrappers, symbols->debug_dirs, symbols->source_maps};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_free((void *)lists[i]);
}

char **profile_arguments_paths(const ProfileArguments *arguments)
{
    const char *default_paths[] = {argument_default_directory(), NULL};
    return g_strdupv(arguments->paths ? arguments->paths : (char **)default_paths);
}

LogSet *profile_arguments_choose(const ProfileArguments *arguments, GError **error)
{
    g_auto(GStrv) paths = profile_arguments_paths(arguments);
    return log_set_choose((const char *const *)paths, arguments->options.all_runs, error);
}

/*
 * Left to itself, glibc moves ever larger blocks into its arenas, where a table that grows leaves its old
 * copy resident. And what one thread frees, the next could not use.
 */
static void keep_malloc_frugal(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
    mallopt(M_ARENA_MAX, 1);
}

Analysis *profile_arguments_read(const ProfileArguments *arguments, const LogSet *logs, GError **error)
{
    keep_malloc_frugal();
    ProgressLine progress = progress_line_start();
    Analysis *analysis =
        analysis_load(logs, &arguments->options, &(Progress){progress_line_update, &progress}, error);
    progress_line_erase(&progress);
    return analysis;
}

Analysis *profile_arguments_load(const ProfileArguments *arguments, GError **error)
{
    g_autoptr(LogSet) logs = profile_arguments_choose(arguments, error);
    return logs ? profile_arguments_read(arguments, logs, error) : NULL;
}
