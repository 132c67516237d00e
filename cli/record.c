/* `heapprof record`: runs a program and keeps its logs. */
#include "cli/closing_line.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/recording_arguments.h"

#include <stdlib.h>

static const struct argp_child children[] = {{.argp = &recording_argp}, {0}};

static const struct argp record_argp = {
    .children = children,
    .args_doc = "[--] COMMAND [ARGUMENT...]\n--pid PID [--children] [--duration TIME]",
    .doc = "Run a program and log the allocations that it and its children make, or attach to one that is "
           "running.\v"
           "Examples:\n"
           "  heapprof record -- ./app input.txt\n"
           "  heapprof record -o logs -- cargo test --release\n"
           "  heapprof record --pid 1234 --duration 30 --sample\n"
           "  heapprof record --sample --keep 64M --listen 6060 -- ./server\n"
           "\n"
           "The exit status is the program's own; with --pid it is 0 if a log was written.",
};

int record_main(int argc, char **argv)
{
    RecordingPlan plan;
    argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &plan);
    Recording recording;
    g_autoptr(GError) error = NULL;
    int own_status = EXIT_SUCCESS;
    if (!recording_make(&plan, &recording, &error))
        own_status = message_fail(error);
    else if (!plan.is_quiet)
        closing_line_print(&recording);
    int status = recording_end(&recording);
    return status ? status : own_status;
}
