/* A run that is still being recorded, read as its logs grow. */
#pragma once

#include "analyzer/base/figure.h"

#include <glib.h>
#include <stdint.h>

typedef struct LiveRun LiveRun;

/* Borrows the directories, in one of which the run's logs will appear. It lasts as long as the process. */
LiveRun *live_run_new(uint64_t run_id, char **directories);

/* Reads for a moment, if that is due. Returns the milliseconds until it is due again. */
int live_run_follow(LiveRun *run);

/* Reads up to now, and returns a gzipped pprof that opens on that figure. Fails if none is current. */
GBytes *live_run_pprof(LiveRun *run, Figure figure, GError **error);
