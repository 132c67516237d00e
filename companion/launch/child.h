/* Runs a program to its end, and passes on the signals that are sent to us. */
#pragma once

#include "companion/launch/reporter.h"
#include "companion/scan/scanner.h"

/*
 * Runs the program and watches its run, whose plan lacks only the pid. The program inherits our descriptors,
 * signal mask, signal dispositions and process group. Returns 0, or the errno that kept it from starting.
 * It takes the scanner, and starts the reporter; either may be NULL.
 */
int child_run(char **command, char **environment, WatchPlan plan, Scanner *scanner, Reporter *reporter,
              int *wait_status);

/* Returns the program's exit status, or if a signal ended it, ends this process by the same one. */
int child_pass_on_status(int wait_status);
