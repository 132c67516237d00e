/* Records a command from start to end. */
#include "companion/launch/recording.h"

#include "analyzer/base/error.h"
#include "companion/attach/attachment.h"
#include "companion/launch/cargo.h"
#include "companion/launch/child.h"
#include "companion/launch/join.h"
#include "companion/launch/library.h"
#include "companion/launch/program.h"
#include "companion/watch/process_facts.h"
#include "preload/format/size_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static char **recorder_environment(const RecordingPlan *plan, const char *directory, uint64_t run_id)
{
    /* Pid 0: no process of the run prints the closing line, because we do. */
    g_autofree char *run = g_strdup_printf("%016" PRIx64 ":0:%s", run_id, directory);
    char **environment = g_environ_setenv(g_get_environ(), "HEAPPROF_RUN", run, TRUE);
    environment = g_environ_setenv(environment, "HEAPPROF_DIR", directory, TRUE);
    if (plan->max_size)
        environment = g_environ_setenv(environment, "HEAPPROF_MAX_SIZE", plan->max_size, TRUE);
    g_autofree char *keep = g_strdup_printf("%" PRIu64, plan->keep_bytes);
    if (plan->keep_bytes)
        environment = g_environ_setenv(environment, "HEAPPROF_KEEP", keep, TRUE);
    if (plan->sample_interval)
        environment = g_environ_setenv(environment, "HEAPPROF_SAMPLE", plan->sample_interval, TRUE);
    if (plan->is_quiet)
        environment = g_environ_setenv(environment, "HEAPPROF_QUIET", "1", TRUE);
    return environment;
}

static char *explain_no_log(const char *command, bool is_cargo, const char *obstacle)
{
    if (obstacle)
        return g_strdup(obstacle);
    if (is_cargo)
        return g_strdup("cargo ran no dynamically linked program for this machine, other than doctests");
    return g_strdup_printf("%s did not load the recorder, or could not create its log", command);
}

static uint64_t new_run_id(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int() | 1;
}

static KeepPlan plan_keep(const RecordingPlan *plan, uint64_t logs_own_bytes)
{
    return (KeepPlan){plan->keep_bytes ?: logs_own_bytes, plan->is_quiet ? NULL : plan->remark};
}

static bool run_program(const RecordingPlan *plan, const char *directory, const Library *library,
                        uint64_t run_id, Recording *recording, GError **error)
{
    char **command = plan->command;
    g_auto(GStrv) environment = recorder_environment(plan, directory, run_id);
    bool is_cargo = cargo_prepare(command, library->path, &environment);
    if (!is_cargo)
        environment = library_preload(environment, library->path);

    /*
     * A program that cannot be recorded still runs, because the programs that it starts may be of interest.
     */
    g_autofree char *obstacle = is_cargo ? NULL : program_obstacle(command[0]);
    if (obstacle && !plan->is_quiet)
        plan->remark("%s", obstacle);

    WatchPlan watch = {
        .directory = directory, .run_id = run_id, .is_cargo = is_cargo, .keep = plan_keep(plan, 0)};
    Scanner *scanner = plan->avoids_scans ? NULL : scanner_open(directory, run_id, NULL);
    int cause = child_run(command, environment, watch, scanner, plan->reporter, &recording->wait_status);
    if (cause) {
        g_autofree char *problem = program_start_problem(command[0], cause);
        g_set_error_literal(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT, problem);
        recording->wait_status = W_EXITCODE(program_start_status(cause), 0);
        return false;
    }
    recording->logs = run_logs_finish(directory, run_id, plan->remark);
    if (recording->logs.has_filled_memory && !plan->is_quiet)
        plan->remark("%s is on tmpfs, where the logs take memory; choose a directory on disk with -o",
                     directory);
    if (recording->logs.paths->len > 0)
        return true;
    g_autofree char *reason = explain_no_log(command[0], is_cargo, obstacle);
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT, "nothing was recorded: %s", reason);
    return false;
}

/* The plan's size, or else that of our own variable, which an attached process does not inherit. */
static uint64_t size_setting(const char *planned, const char *variable, RemarkFunction remark)
{
    uint64_t bytes = 0;
    const char *text = planned ? planned : g_getenv(variable);
    if (!text || !*text || size_text_parse(text, &bytes))
        return bytes;
    remark("%s=%s is not a size, and is ignored; write it like 512K or 2GiB", variable, text);
    return 0;
}

static void *begin_scans(const WatchPlan *plan, RunWatch *watch)
{
    g_autofree char *root = join_root_of(plan->pid);
    Scanner *scanner = scanner_open(plan->directory, plan->run_id, root);
    scanner_start(scanner, watch);
    return scanner;
}

static void step_scans(void *scanner, RunWatch *watch)
{
    scanner_step(scanner, watch);
}

static void end_scans(void *scanner, RunWatch *watch)
{
    scanner_close(scanner, watch);
}

static Stay plan_stay(const RecordingPlan *plan)
{
    return (Stay){(gint64)((plan->duration_ns + 999) / 1000), plan->avoids_scans ? NULL : begin_scans,
                  step_scans, end_scans};
}

static bool finish_stay(const RecordingPlan *plan, const char *reached, uint64_t run_id, Recording *recording,
                        GError **error)
{
    g_autofree char *planned = realpath(plan->directory, NULL);
    if (g_strcmp0(reached, planned) != 0) {
        g_free(recording->directory);
        recording->directory = g_strdup(reached);
    }
    recording->logs = run_logs_finish(reached, run_id, plan->remark);
    return recording->logs.paths->len > 0 ||
           FAIL(error, SYSTEM, "the log is no longer in %s; it may have gone with the process's container",
                reached);
}

static bool start_listening(const RecordingPlan *plan, const char *directory, uint64_t run_id,
                            Listener *listener, GError **error)
{
    if (!*plan->listen.port)
        return true;
    /* A process in a container writes to its own directory of that name. */
    g_autofree char *inside = plan->pid ? process_path(plan->pid, directory) : NULL;
    if (!listener_start(listener, &plan->listen, run_id, (const char *[]){directory, inside, NULL}, error))
        return false;
    if (!plan->is_quiet)
        plan->remark("serving %s/debug/pprof/heap", listener->url);
    return true;
}

static bool join_process(const RecordingPlan *plan, Join *join, Recording *recording, GError **error)
{
    g_autofree char *directory = join->directory;
    Listener listener = {0};
    if (!start_listening(plan, directory, join->log.run_id, &listener, error))
        return false;
    Stay stay = plan_stay(plan);
    if (join->log.sample_interval_bytes)
        stay.begin = NULL;
    if (!plan->is_quiet)
        plan->remark("process %d (%s) has been recorded since its start, in %s; %s; Ctrl-C stops that, and "
                     "it records on",
                     join->pid, join->stat.name, directory,
                     stay.begin ? "watching and scanning it" : "watching it");
    join_keep(join, &stay, plan_keep(plan, join->log.keep_bytes));
    listener_stop(&listener, plan->remark);
    return finish_stay(plan, directory, join->log.run_id, recording, error);
}

static bool attach_to_process(const RecordingPlan *plan, const char *directory, const Library *library,
                              uint64_t run_id, Recording *recording, GError **error)
{
    /* A link that was made for LD_PRELOAD is of no use to dlopen, and may not be visible to the process. */
    g_autofree char *library_path = library->link_folder ? g_file_read_link(library->path, NULL) : NULL;
    AttachmentPlan attachment = {
        .pid = plan->pid,
        .has_children = plan->has_children,
        .stay = plan_stay(plan),
        .library_path = library_path ? library_path : library->path,
        .directory = directory,
        .run_id = run_id,
        .max_size_bytes = size_setting(plan->max_size, "HEAPPROF_MAX_SIZE", plan->remark),
        .sample_interval_bytes = size_setting(plan->sample_interval, "HEAPPROF_SAMPLE", plan->remark),
        .keep = plan_keep(plan, 0),
        .is_quiet = plan->is_quiet,
        .remark = plan->remark,
    };
    g_autofree char *reached = attachment_record(&attachment, error);
    return reached && finish_stay(plan, reached, attachment.run_id, recording, error);
}

bool recording_make(const RecordingPlan *plan, Recording *recording, GError **error)
{
    *recording = (Recording){.directory = g_strdup(plan->directory)};
    Join join;
    if (plan->pid && join_find(plan->pid, &join))
        return join_process(plan, &join, recording, error);
    g_autofree char *directory = prepare_directory(plan->directory, error);
    Library library;
    if (!directory || !library_find(&library, error))
        return false;
    uint64_t run_id = new_run_id();
    Listener listener = {0};
    bool has_log =
        start_listening(plan, directory, run_id, &listener, error) &&
        (plan->pid ? attach_to_process : run_program)(plan, directory, &library, run_id, recording, error);
    listener_stop(&listener, plan->remark);
    library_release(&library, recording->logs.running_count > 0);
    return has_log;
}

int recording_end(Recording *recording)
{
    run_logs_clear(&recording->logs);
    g_clear_pointer(&recording->directory, g_free);
    return child_pass_on_status(recording->wait_status);
}
