/* Records a command from start to end. */
#include "companion/launch/recording.h"

#include "analyzer/base/error.h"
#include "cli/message.h"
#include "companion/attach/attachment.h"
#include "companion/launch/cargo.h"
#include "companion/launch/library.h"
#include "companion/launch/program.h"
#include "preload/format/size_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPTION_MAX_SIZE = 0x1000, OPTION_SAMPLE, OPTION_DURATION };

static pid_t parse_pid(const char *text, struct argp_state *state)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &pid, NULL))
        argp_error(state, "--pid takes the id of one process, as 'pgrep -n NAME' prints it");
    return (pid_t)pid;
}

static double parse_duration_s(const char *text, struct argp_state *state)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *rest = NULL;
    double value = g_ascii_strtod(text, &rest);
    g_autofree char *unit = g_strstrip(g_strdup(rest));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 && value > 0 && value < 1e9)
            return value * units[i].seconds;
    argp_error(state, "--duration takes a time above 0, such as 30, 2.5s or 10m");
    return 0;
}

static void check_subject(const RecordingOptions *options, struct argp_state *state)
{
    if (options->command && options->pid)
        argp_error(state, "give either a program to run or --pid, not both");
    if (options->duration_s > 0 && !options->pid)
        argp_error(state, "--duration goes with --pid; to limit a program's time, run it under 'timeout'");
    if (!options->command && !options->pid)
        argp_error(state, "name the program to profile, as in '%s -- ./app'", state->argv[0]);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    RecordingOptions *options = state->input;
    uint64_t bytes = 0;
    switch (key) {
    case 'o':
        if (!*argument)
            argp_error(state, "-o needs the name of a directory");
        options->directory = argument;
        return 0;
    case 'q':
        options->is_quiet = true;
        return 0;
    case OPTION_MAX_SIZE:
        if (!size_text_parse(argument, &bytes) || bytes == 0)
            argp_error(state, "--max-size takes a size, such as 500M or 8G");
        options->max_size = argument;
        return 0;
    case OPTION_SAMPLE:
        if (argument && (!size_text_parse(argument, &bytes) || bytes == 0))
            argp_error(state, "--sample takes the mean bytes between samples, as in --sample=512K");
        options->sample_interval = argument ? argument : "512K";
        return 0;
    case 'p':
        options->pid = parse_pid(argument, state);
        return 0;
    case OPTION_DURATION:
        options->duration_s = parse_duration_s(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        if (options->sample_interval && !state->quoted && size_text_parse(argument, &bytes))
            argp_error(state, "join the size to the option: --sample=SIZE");
        options->command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        check_subject(options, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option option_table[] = {
    {"output", 'o', "DIR", 0,
     "Put the logs in DIR, which is made if need be (default: HEAPPROF_DIR, or here)", 0},
    {"sample", OPTION_SAMPLE, "SIZE", OPTION_ARG_OPTIONAL,
     "Record about one block for each SIZE bytes allocated (default: 512K), at almost no cost", 0},
    {"pid", 'p', "PID", 0, "Attach to a running process, until Ctrl-C, instead of starting a program", 0},
    {"duration", OPTION_DURATION, "SECONDS", 0, "With --pid: detach after this long", 0},
    {"max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop recording when a log reaches SIZE (default: 4G)", 0},
    {"quiet", 'q', NULL, 0, "Print no closing line and no warnings", 0},
    {0},
};

const struct argp recording_argp = {.options = option_table, .parser = parse_option};

/* Returns the absolute path. Fails now, so that nobody waits for a run that cannot be kept. */
static char *prepare_directory(const char *directory, GError **error)
{
    char *absolute = NULL;
    if (g_mkdir_with_parents(directory, 0777) != 0 || access(directory, W_OK | X_OK) != 0 ||
        !(absolute = realpath(directory, NULL)))
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                    "%s: cannot write logs there: %s; choose another directory with -o", directory,
                    g_strerror(errno));
    return absolute;
}

static char **recorder_environment(const RecordingOptions *options, const char *directory, uint64_t run_id)
{
    /* Pid 0: no process of the run prints the closing line, because we do. */
    g_autofree char *run = g_strdup_printf("%016" PRIx64 ":0:%s", run_id, directory);
    char **environment = g_environ_setenv(g_get_environ(), "HEAPPROF_RUN", run, TRUE);
    environment = g_environ_setenv(environment, "HEAPPROF_DIR", directory, TRUE);
    if (options->max_size)
        environment = g_environ_setenv(environment, "HEAPPROF_MAX_SIZE", options->max_size, TRUE);
    if (options->sample_interval)
        environment = g_environ_setenv(environment, "HEAPPROF_SAMPLE", options->sample_interval, TRUE);
    if (options->is_quiet)
        environment = g_environ_setenv(environment, "HEAPPROF_QUIET", "1", TRUE);
    return environment;
}

static void explain_no_log(const char *command, bool is_cargo, const char *obstacle)
{
    if (obstacle)
        message_print("nothing was recorded: %s", obstacle);
    else if (is_cargo)
        message_print("nothing was recorded: cargo ran no dynamically linked program for this machine");
    else
        message_print("nothing was recorded: %s did not load the recorder, or could not create its log",
                      command);
}

static uint64_t new_run_id(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int() | 1;
}

static void run_program(const RecordingOptions *options, const char *directory, const Library *library,
                        Recording *recording)
{
    char **command = options->command;
    uint64_t run_id = new_run_id();
    g_auto(GStrv) environment = recorder_environment(options, directory, run_id);
    bool is_cargo = cargo_prepare(command, library->path, &environment);
    if (!is_cargo)
        environment = library_preload(environment, library->path);

    /* It runs all the same, because the programs that it starts may be the ones of interest. */
    g_autofree char *obstacle = is_cargo ? NULL : program_obstacle(command[0]);
    if (obstacle && !recording->is_quiet)
        message_print("%s", obstacle);

    ChildEnd end;
    int cause = child_run(command, environment, &end);
    if (cause) {
        g_autofree char *problem = program_start_problem(command[0], cause);
        message_print("%s", problem);
        recording->wait_status = W_EXITCODE(program_start_status(cause), 0);
    } else {
        recording->logs = run_logs_finish(directory, run_id, &end, is_cargo);
        if (recording->logs.paths->len > 0 || end.wait_status != 0)
            recording->wait_status = end.wait_status;
        if (recording->logs.paths->len == 0)
            explain_no_log(command[0], is_cargo, obstacle);
    }
    child_end_clear(&end);
}

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);
    return value && *value ? value : otherwise;
}

/* An option's size, or else that of our own variable, which an attached process does not inherit. */
static uint64_t size_setting(const char *option, const char *variable)
{
    uint64_t bytes = 0;
    const char *text = option ? option : setting(variable, "0");
    if (size_text_parse(text, &bytes))
        return bytes;
    message_print("%s=%s is not a size, and is ignored; write it like 512K or 2GiB", variable, text);
    return 0;
}

static void attach_to_process(const RecordingOptions *options, const char *directory, const Library *library,
                              Recording *recording)
{
    /* A link that was made for LD_PRELOAD is of no use to dlopen, and may not be visible to the process. */
    g_autofree char *library_path = library->link_folder ? g_file_read_link(library->path, NULL) : NULL;
    AttachmentPlan plan = {
        .pid = options->pid,
        .duration_us =
            options->duration_s > 0 ? MAX((gint64)(options->duration_s * G_TIME_SPAN_SECOND), 1) : 0,
        .library_path = library_path ? library_path : library->path,
        .directory = directory,
        .run_id = new_run_id(),
        .max_size_bytes = size_setting(options->max_size, "HEAPPROF_MAX_SIZE"),
        .sample_interval_bytes = size_setting(options->sample_interval, "HEAPPROF_SAMPLE"),
        .is_quiet = recording->is_quiet,
    };
    g_autoptr(GError) error = NULL;
    g_autofree char *reached = attachment_record(&plan, &error);
    if (!reached) {
        message_fail(error);
        return;
    }
    if (!g_str_equal(reached, directory)) {
        g_free(recording->directory);
        recording->directory = g_strdup(reached);
    }
    recording->logs = run_logs_finish(reached, plan.run_id, NULL, false);
    if (recording->logs.paths->len > 0)
        recording->wait_status = 0;
    else
        message_print("the log is no longer in %s; it may have gone with the process's container", reached);
}

bool recording_make(const RecordingOptions *options, Recording *recording)
{
    *recording = (Recording){
        .directory = g_strdup(options->directory ? options->directory : setting("HEAPPROF_DIR", ".")),
        .is_quiet = options->is_quiet || !g_str_equal(setting("HEAPPROF_QUIET", "0"), "0"),
        .wait_status = W_EXITCODE(EXIT_BAD_INPUT, 0),
    };
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = prepare_directory(recording->directory, &error);
    Library library;
    if (!directory || !library_find(&library, &error)) {
        message_fail(error);
        return false;
    }
    if (options->pid)
        attach_to_process(options, directory, &library, recording);
    else
        run_program(options, directory, &library, recording);
    library_release(&library, recording->logs.running_count > 0);
    return recording->logs.paths && recording->logs.paths->len > 0;
}

/* Spells a path so that it can be pasted into a shell as an argument. */
static char *shell_word(const char *path)
{
    g_autofree char *word = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    bool is_plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", word, G_REGEX_RAW, 0);
    return is_plain ? g_steal_pointer(&word) : g_shell_quote(word);
}

void recording_print_closing_line(const Recording *recording)
{
    if (recording->is_quiet)
        return;
    const RunLogs *logs = &recording->logs;
    g_autofree char *name = g_path_get_basename(logs->paths->pdata[0]);
    g_autofree char *file = g_str_equal(recording->directory, ".")
                                ? g_strdup(name)
                                : g_build_filename(recording->directory, name, NULL);
    bool is_one_file = logs->paths->len == 1 && g_file_test(file, G_FILE_TEST_EXISTS);
    g_autofree char *word = shell_word(is_one_file ? file : recording->directory);
    g_autofree char *size = logs->running_count
                                ? g_strdup_printf("%u still being written", logs->running_count)
                                : g_format_size_full(logs->total_bytes, G_FORMAT_SIZE_IEC_UNITS);
    /* GLib joins a size to its unit with a no-break space. */
    g_autoptr(GString) note = g_string_new(size);
    g_string_replace(note, "\u00a0", " ", 0);
    message_print("wrote %u log%s (%s); to read: heapprof report %s", logs->paths->len,
                  logs->paths->len == 1 ? "" : "s", note->str, word);
}

int recording_end(Recording *recording)
{
    run_logs_clear(&recording->logs);
    g_clear_pointer(&recording->directory, g_free);
    return child_pass_on_status(recording->wait_status);
}
