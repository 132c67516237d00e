/* What `heapprof run` and `cargo heapprof` share. */
#pragma once

#include "cli/recording_arguments.h"
#include "cli/report.h"

typedef struct {
    RecordingPlan recording;
    ReportArguments report;
} RunArguments;

/* The parser and the children of an argp whose input is a RunArguments. */
error_t run_share_arguments(int key, char *text, struct argp_state *state);
extern const struct argp_child run_children[];

/* Records, reports and clears the arguments. Returns the exit status. */
int run_and_report(RunArguments *arguments);
