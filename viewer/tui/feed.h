/* Paces the following of a running program, so that keys are answered and the program keeps the machine. */
#pragma once

#include "analyzer/diagnose/analysis.h"

typedef struct {
    Loader *loader; /* NULL if the logs were finished from the start */
    bool is_paused;
    bool is_reading;
    gint64 round_start_us;
    gint64 due_us;
} Feed;

/* How long there is nothing to do. */
int feed_wait_ms(const Feed *feed);

/* Does a short piece of what is due. Returns a newer analysis when it has one, else NULL. */
Analysis *feed_work(Feed *feed);

/* "live", "paused", "catching up" or "ended"; NULL if nothing is followed. */
const char *feed_state(const Feed *feed);
