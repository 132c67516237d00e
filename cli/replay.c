/* heapprof replay: what RSS would be under other allocators and settings. */
#include "analyzer/base/units.h"
#include "analyzer/simulate/runner.h"
#include "cli/argument.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/profile_arguments.h"
#include "cli/terminal.h"
#include "companion/launch/installed_file.h"
#include "viewer/json/trials_json.h"
#include "viewer/text/trials_text.h"

#include <stdlib.h>

enum { KEY_JSON = 0x100, KEY_ALLOCATOR, KEY_PROCESS, KEY_TO };

typedef struct {
    Screen screen;
    GPtrArray *names; /* the values of --allocator */
    const char *const *paths;
    const char *process;
    uint64_t to_ns;
    bool is_json;
} Arguments;

static const struct argp_option options[] = {
    {"allocator", KEY_ALLOCATOR, "NAME", 0,
     "Try only this; may be repeated. NAME is glibc, jemalloc, mimalloc, tcmalloc, a row such as "
     "glibc-trim, or a library's path, "
     "and may go on with VARIABLE=VALUE words",
     0},
    {"json", KEY_JSON, NULL, 0, "Write JSON", 0},
    {"process", KEY_PROCESS, "NAME|PID", 0, "Replay this process, not the one with the highest RSS", 0},
    {"to", KEY_TO, "TIME", 0, "Stop at a time, such as 90s or 10min", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->screen;
        return 0;
    case ARGP_KEY_ARGS:
        arguments->paths = (const char *const *)state->argv + state->next;
        return 0;
    case KEY_JSON:
        arguments->is_json = true;
        return 0;
    case KEY_ALLOCATOR:
        g_ptr_array_add(arguments->names, text);
        return 0;
    case KEY_PROCESS:
        arguments->process = text;
        return 0;
    case KEY_TO:
        if (!duration_parse(text, &arguments->to_ns) || !arguments->to_ns)
            argument_fail(state, "--to takes a time after the start, such as 90s, not '%s'", text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[LOGS...]",
    .doc = "Repeat the calls of an exact log under each installed allocator and some of its settings, and "
           "compare "
           "RSS. LOGS are log files or directories of them; the default is HEAPPROF_DIR, or else the current "
           "directory."
           "\vExamples:\n"
           "  heapprof replay logs\n"
           "  heapprof replay --allocator jemalloc --allocator ./libmine.so logs\n"
           "  heapprof replay --allocator 'glibc MALLOC_ARENA_MAX=2' logs",
    .children = (const struct argp_child[]){{.argp = &terminal_argp}, {0}},
};

static Analysis *analyse(const Arguments *arguments, const LogSet *logs, GError **error)
{
    ProgressLine line = progress_line_start();
    LoadOptions options = {.process = arguments->process, .range.to.time_ns = arguments->to_ns};
    options.is_led_by_largest = true;
    Analysis *analysis = analysis_load(logs, &options, &(Progress){progress_line_update, &line}, error);
    progress_line_erase(&line);
    return analysis;
}

static bool run_trials(TrialSet *set, bool are_all_wanted, GError **error)
{
    g_autofree char *player_path = installed_file_find("heapprof-player", HEAPPROF_PKGLIBEXECDIR, error);
    ProgressLine line = progress_line_start();
    bool is_done = player_path && runner_run(set, player_path, are_all_wanted,
                                             &(Progress){progress_line_update, &line}, error);
    progress_line_erase(&line);
    return is_done;
}

static bool replay(Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (guint i = 0; i < arguments->names->len; i++) {
        Trial *trial = trial_parse(arguments->names->pdata[i], error);
        if (!trial)
            return false;
        g_ptr_array_add(trials, trial);
    }
    g_autoptr(LogSet) logs = log_set_choose(arguments->paths, false, error);
    g_autoptr(Analysis) analysis =
        logs && subject_check_logs(logs, error) ? analyse(arguments, logs, error) : NULL;
    g_autoptr(Subject) subject = analysis ? subject_new(logs, analysis, error) : NULL;
    if (!subject)
        return false;
    if (!trials->len)
        trials_add_usual(trials, subject);
    trials_fit(trials, subject);
    TrialSet set = {.subject = subject, .trials = trials};
    if (!run_trials(&set, arguments->names->len > 0, error))
        return false;
    if (arguments->is_json)
        trials_print_json(stdout, &set);
    else
        trials_print_text(&arguments->screen, &set);
    return true;
}

int replay_main(int argc, char **argv)
{
    const char *const default_paths[] = {argument_default_directory(), NULL};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Arguments arguments = {
        .screen = terminal_screen(), .names = names, .paths = default_paths, .to_ns = UINT64_MAX};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    g_autoptr(GError) error = NULL;
    return replay(&arguments, &error) ? EXIT_SUCCESS : message_fail(error);
}
