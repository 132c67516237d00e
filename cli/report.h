/* The report's options and its printing, which `heapprof report` and `heapprof run` share. */
#pragma once

#include "analyzer/profile/ranking.h"
#include "cli/profile_arguments.h"
#include "cli/terminal.h"

typedef struct {
    ProfileArguments profile; /* the caller clears it */
    Screen screen;
    Ranking ranking;
    bool is_json;
    bool has_group;      /* --by was given */
    uint64_t *log_bytes; /* if set, the symbols are then kept in the logs, and their size is added here */
} ReportArguments;

/* An argp child, which sets all of its input, a ReportArguments. */
extern const struct argp report_argp;

/*
 * Reads the logs and prints the report, or else an error. Returns the exit status. `head_start` may be NULL.
 * It is of no further use, and is left for the process's end to free.
 */
int report_print(ReportArguments *arguments, const LogSet *logs, Loader *head_start);
