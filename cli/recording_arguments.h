/* The options that `heapprof record` and `heapprof run` share. */
#pragma once

#include "companion/launch/recording.h"

#include <argp.h>

/*
 * Fills in a RecordingPlan, from the variables where no option is given. Parse with ARGP_IN_ORDER: the first
 * word that is no option starts the command, and all that follows is the command's.
 */
extern const struct argp recording_argp;

/* The same, without the options that attach to a process. */
extern const struct argp launch_argp;
