/* Parses the options of a recording. */
#include "cli/recording_arguments.h"

#include "analyzer/base/units.h"
#include "analyzer/fold/bound.h"
#include "cli/argument.h"
#include "cli/limit_text.h"
#include "cli/message.h"
#include "preload/format/ring.h"
#include "preload/format/size_text.h"

#include <inttypes.h>

enum {
    OPTION_MAX_SIZE = 0x1000,
    OPTION_KEEP,
    OPTION_SAMPLE,
    OPTION_DURATION,
    OPTION_LISTEN,
    OPTION_NO_SCAN,
    OPTION_CHILDREN
};

static pid_t parse_pid(const char *text, struct argp_state *state)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &pid, NULL))
        argument_fail(state, "--pid takes the id of one process, as 'pgrep -n NAME' prints it");
    return (pid_t)pid;
}

static void parse_address(const char *text, ListenAddress *address, struct argp_state *state)
{
    const char *problem = listen_address_parse(text, address);
    if (problem)
        argument_fail(state, "--listen: %s", problem);
}

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);
    return value && *value ? value : otherwise;
}

static RecordingPlan default_plan(void)
{
    return (RecordingPlan){
        .directory = argument_default_directory(),
        .is_quiet = !g_str_equal(variable("HEAPPROF_QUIET", "0"), "0"),
        .remark = message_print,
    };
}

static void check_subject(const RecordingPlan *plan, struct argp_state *state)
{
    if (plan->command && plan->pid)
        argument_fail(state, "give either a program to run or --pid, not both");
    if (plan->duration_ns && !plan->pid)
        argument_fail(state, "--duration goes with --pid; to limit a program's time, run it under 'timeout'");
    if (plan->has_children && !plan->pid)
        argument_fail(state,
                      "--children goes with --pid; a program that heapprof starts has its children recorded");
    if (!plan->command && !plan->pid)
        argument_fail(state, "name the program to profile, as in '%s -- ./app'", state->argv[0]);
}

static uint64_t parse_keep(const char *name, const char *text, struct argp_state *state)
{
    uint64_t bytes = 0;
    if (!size_text_parse(text, &bytes) || bytes < LEAST_KEEP_BYTES || bytes > MOST_KEEP_BYTES)
        argument_fail(state, "%s takes a size from 1M to 256G, such as 64M%s", name,
                      limit_refusal_hint(text));
    return bytes;
}

/* A ring needs room to run ahead of the folding. */
static void fit_size_to_keep(RecordingPlan *plan, struct argp_state *state)
{
    static char raised[24];
    if (!plan->keep_bytes && variable("HEAPPROF_KEEP", NULL))
        plan->keep_bytes = parse_keep("HEAPPROF_KEEP", variable("HEAPPROF_KEEP", NULL), state);
    uint64_t least_bytes = MAX(plan->keep_bytes * LIMIT_PER_KEEP, RING_LEAST_LOG_BYTES);
    const char *limit = plan->max_size ?: variable("HEAPPROF_MAX_SIZE", NULL);
    uint64_t limit_bytes = LOG_USUAL_LIMIT_BYTES;
    bool is_given = limit && size_text_parse(limit, &limit_bytes);
    if (!plan->keep_bytes || limit_bytes >= least_bytes)
        return;
    if (is_given)
        argument_fail(state, "--keep %s needs a --max-size of %s or more; raise that, or leave it out",
                      label_bytes(plan->keep_bytes).text, label_bytes(least_bytes).text);
    g_snprintf(raised, sizeof raised, "%" PRIu64, least_bytes);
    plan->max_size = raised;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    RecordingPlan *plan = state->input;
    uint64_t bytes = 0;
    switch (key) {
    case ARGP_KEY_INIT:
        *plan = default_plan();
        return 0;
    case 'o':
        if (!*argument)
            argument_fail(state, "-o needs the name of a directory");
        plan->directory = argument;
        return 0;
    case 'q':
        plan->is_quiet = true;
        return 0;
    case OPTION_MAX_SIZE:
        if (!size_text_parse(argument, &bytes) || bytes == 0)
            argument_fail(state, "--max-size takes a size, such as 500M or 8G%s",
                          limit_refusal_hint(argument));
        plan->max_size = argument;
        return 0;
    case OPTION_KEEP:
        plan->keep_bytes = parse_keep("--keep", argument, state);
        return 0;
    case OPTION_SAMPLE:
        if (argument && (!size_text_parse(argument, &bytes) || bytes == 0))
            argument_fail(state, "--sample takes the mean bytes between samples, as in --sample=512K%s",
                          limit_refusal_hint(argument));
        plan->sample_interval = argument ? argument : "512K";
        return 0;
    case OPTION_NO_SCAN:
        plan->avoids_scans = true;
        return 0;
    case 'p':
        plan->pid = parse_pid(argument, state);
        return 0;
    case OPTION_CHILDREN:
        plan->has_children = true;
        return 0;
    case OPTION_DURATION:
        if (!duration_parse(argument, &plan->duration_ns) || !plan->duration_ns)
            argument_fail(state, "--duration takes a time above 0, such as 30, 2.5s or 1h30m");
        return 0;
    case OPTION_LISTEN:
        parse_address(argument, &plan->listen, state);
        return 0;
    case ARGP_KEY_ARG:
        if (plan->sample_interval && !state->quoted && size_text_parse(argument, &bytes))
            argument_fail(state, "join the size to the option: --sample=SIZE");
        plan->command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        check_subject(plan, state);
        fit_size_to_keep(plan, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

enum { ATTACH_OPTION_COUNT = 3 }; /* they come first */

static const struct argp_option option_table[] = {
    {"pid", 'p', "PID", 0, "Attach to a running process, until Ctrl-C, instead of starting a program", 0},
    {"children", OPTION_CHILDREN, NULL, 0, "With --pid: record its descendants too, present and future", 0},
    {"duration", OPTION_DURATION, "TIME", 0,
     "With --pid: detach after this long, as in 30 (seconds) or 1h30m", 0},
    {"output", 'o', "DIR", 0,
     "Put the logs in DIR, which is made if need be (default: HEAPPROF_DIR, or here)", 0},
    {"sample", OPTION_SAMPLE, "SIZE", OPTION_ARG_OPTIONAL,
     "Record about one block for each SIZE bytes allocated (default: 512K), at almost no cost", 0},
    {"keep", OPTION_KEEP, "SIZE", 0,
     "Hold each log to about SIZE of disk, by folding its older events into sums", 0},
    {"max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop recording when a log reaches SIZE (default: 4G)", 0},
    {"listen", OPTION_LISTEN, "ADDRESS", 0,
     "Serve /debug/pprof/heap and /allocs at HOST:PORT; a bare port means 127.0.0.1", 0},
    {"no-scan", OPTION_NO_SCAN, NULL, 0, "Do not read the program's memory to find who holds its blocks", 0},
    {"quiet", 'q', NULL, 0, "Print no closing line and no warnings", 0},
    {0},
};

const struct argp recording_argp = {.options = option_table, .parser = parse_option};
const struct argp launch_argp = {.options = option_table + ATTACH_OPTION_COUNT, .parser = parse_option};
