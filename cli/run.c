/* `heapprof run`: records a program, then prints the report on its logs. */
#include "cli/run.h"

#include "cli/closing_line.h"
#include "cli/commands.h"
#include "cli/message.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

error_t run_share_arguments(int key, char *text G_GNUC_UNUSED, struct argp_state *state)
{
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    RunArguments *arguments = state->input;
    state->child_inputs[0] = &arguments->recording;
    state->child_inputs[1] = &arguments->report;
    return 0;
}

static const struct argp run_argp = {
    .parser = run_share_arguments,
    .children = (const struct argp_child[]){{.argp = &recording_argp}, {.argp = &report_argp}, {0}},
    .args_doc = "[--] COMMAND [ARGUMENT...]\n--pid PID [--children] [--duration TIME]",
    .doc = "Record a program, then explain its RSS and show which lines allocate.\v"
           "Examples:\n"
           "  heapprof run -- ./app input.txt\n"
           "  heapprof run --sort peak --top 20 -- cargo run --release\n"
           "  heapprof run -o logs -- make -j8\n"
           "  heapprof run --pid 1234 --children --duration 30\n"
           "\n"
           "The logs are kept, for further reports. The exit status is the program's own.",
};

static ReportEnd print_report(void *context, const LogSet *logs, Loader *head_start)
{
    ReportArguments *report = context;
    /* The window may have been resized while the program ran. */
    Screen now = terminal_screen();
    report->screen.width = now.width;
    report->screen.height = now.height;

    if (isatty(STDOUT_FILENO))
        putchar('\n');
    ReportEnd end = {0};
    report->log_bytes = &end.added_bytes;
    end.status = report_print(report, logs, head_start);
    report->log_bytes = NULL;
    return end;
}

static ReportEnd report_on(const RunLogs *logs, ReportArguments *report)
{
    report->profile.paths = g_new0(char *, logs->paths->len + 1);
    for (guint i = 0; i < logs->paths->len; i++)
        report->profile.paths[i] = logs->paths->pdata[i];
    g_autoptr(GError) error = NULL;
    g_autoptr(LogSet) chosen = profile_arguments_choose(&report->profile, &error);
    return chosen ? print_report(report, chosen, NULL) : (ReportEnd){message_fail(error), 0};
}

int run_and_report(RunArguments *arguments)
{
    Reporter reporter = {&arguments->report.profile.options, print_report, .context = &arguments->report};
    RecordingPlan plan = arguments->recording;
    plan.reporter = &reporter;
    Recording recording;
    g_autoptr(GError) error = NULL;
    int own_status = EXIT_SUCCESS;
    if (recording_make(&plan, &recording, &error)) {
        ReportEnd end;
        int wait_status = 0;
        if (!reporter_finish(&reporter, &end, &wait_status))
            end = report_on(&recording.logs, &arguments->report);
        own_status = end.status;
        recording.logs.total_bytes += end.added_bytes;
        /* What ended it would have ended us. */
        recording.wait_status = wait_status ?: recording.wait_status;
        if (!plan.is_quiet && !WIFSIGNALED(wait_status))
            closing_line_print(&recording);
    } else {
        reporter_cancel(&reporter);
        own_status = message_fail(error);
    }
    profile_arguments_clear(&arguments->report.profile);
    int status = recording_end(&recording);
    return status ? status : own_status;
}

int run_main(int argc, char **argv)
{
    RunArguments arguments = {0};
    argp_parse(&run_argp, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    return run_and_report(&arguments);
}
