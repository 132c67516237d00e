/* What `heapprof run` and `cargo heapprof` share. */
#pragma once

#include "cli/recording_arguments.h"
#include "cli/report.h"

typedef struct {
    RecordingPlan recording;
    ReportArguments report;
} RunArguments;

/*
 * The parser of an argp whose input is a RunArguments. Its children are the recording's options and then the
 * report's, which would take the command for logs.
 */
error_t run_share_arguments(int key, char *text, struct argp_state *state);

/* Records, reports and clears the arguments. Returns the exit status. */
int run_and_report(RunArguments *arguments);
