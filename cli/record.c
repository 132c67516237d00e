/* `heapprof record`: runs a program and keeps its logs. */
#include "cli/commands.h"
#include "companion/launch/recording.h"

static const struct argp_child children[] = {{.argp = &recording_argp}, {0}};

static const struct argp record_argp = {
    .children = children,
    .args_doc = "[--] COMMAND [ARGUMENT...]\n--pid PID [--duration SECONDS]",
    .doc = "Run a program and log the allocations that it and its children make, or attach to one that is "
           "running.\v"
           "Examples:\n"
           "  heapprof record -- ./app input.txt\n"
           "  heapprof record -o logs -- cargo test --release\n"
           "  heapprof record --pid 1234 --duration 30 --sample\n"
           "\n"
           "The exit status is the program's own; with --pid it is 0 if a log was written.",
};

int record_main(int argc, char **argv)
{
    RecordingOptions options = {0};
    argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
    Recording recording;
    if (recording_make(&options, &recording))
        recording_print_closing_line(&recording);
    return recording_end(&recording);
}
