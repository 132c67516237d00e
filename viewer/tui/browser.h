/* heapprof top: a full-screen browser of a profile. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/profile/ranking.h"
#include "viewer/text/screen.h"

typedef struct {
    Screen screen;  /* says whether to use colour and Unicode */
    Figure figure;  /* FIGURE_CALLS, FIGURE_BYTES, FIGURE_PEAK or FIGURE_LIVE; FIGURE_NONE lets the verdict
                       choose */
    GroupKind kind; /* GROUP_LINE or GROUP_FUNCTION */
    bool is_inclusive;
    bool starts_at_holders;
} BrowserOptions;

/*
 * Runs until the user quits or a signal comes, which is raised again once the terminal is restored.
 * Takes over `analysis`, whose view needs rows by function and inclusive figures. `loader` may be NULL.
 */
bool browser_run(Analysis *analysis, Loader *loader, const BrowserOptions *options, GError **error);
