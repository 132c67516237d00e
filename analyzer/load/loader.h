/*
 * The one driver: it reads logs into a profile, in rounds. Finished logs take one round. Of a run that is
 * followed, each round finds the new logs and processes, and reads what has been written since the last. No
 * event is read twice, and only processes that still run keep a heap in memory.
 *
 * A head start follows a run for the sake of its last result alone, which is that of the finished logs. It
 * reads what can no longer change, and its conclusion is one round over finished logs that goes on from
 * there.
 */
#pragma once

#include "analyzer/load/builder.h"
#include "analyzer/log/log_set.h"

typedef struct {
    const char *const
        *followed;       /* the paths that the logs were chosen from; NULL to read them as they are now */
    bool is_head_start;  /* with `followed`, and without `last_ns` */
    bool all_runs;       /* runs that begin there later count too */
    const char *process; /* only the processes with this name or pid; NULL for all */
    SymbolOptions symbols;
    TimeRange range;
    uint64_t
        last_ns; /* unless 0, the range starts so long before its end, or that of the logs as they are now */
    const GArray *suppressions; /* Suppression; may be NULL */
    CellKind cells;             /* of the histories */
    SelectionOptions selection; /* this and the next shape only the view and the cells */
    bool with_inclusive;
    bool has_peaks_of_largest;       /* see LeadOptions for this and the last two */
    bool is_live_only_while_running; /* what a process had when it ended is not live */
    bool is_led_by_largest;
    bool keeps_runners_up;
} LoadOptions;

typedef struct Loader Loader;

/* Starts the first round. Borrows all that the options point to. */
Loader *loader_new(const LogSet *logs, const LoadOptions *options, const Judge *judge);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)

/* Reads for about so long. Returns true if that ended the round; the next call then starts another. */
bool loader_read(Loader *loader, gint64 duration_us);

/* Between two rounds of a head start: does now some of what the result and saved_symbols_keep() will need. */
void loader_prepare(Loader *loader);

/* Ends a head start, at any point, and starts the round over the run's finished logs. */
void loader_conclude(Loader *loader, const LogSet *logs);

/*
 * Whether a head start assumed what has proved false. The loader then reads no more, and its result is NULL,
 * with no error.
 */
bool loader_is_spoilt(const Loader *loader);

/* What share of the round is done, from 0 to 1. */
double loader_progress(const Loader *loader);

/* Whether anything has been read, or has ended, since the last result. */
bool loader_has_news(const Loader *loader);

/* Whether every known log has been read to its end, and can grow no more. */
bool loader_is_done(const Loader *loader);

/*
 * The view and profile as of the round that has just ended. `*builder` holds them, and must be freed before
 * the loader. Unless the run is followed there is only one result. A bad log among good ones makes it
 * incomplete.
 */
const View *loader_result(Loader *loader, Builder **builder, GError **error);
