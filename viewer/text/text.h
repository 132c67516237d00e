/* The report as text, whole and in parts. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/profile/ranking.h"
#include "viewer/text/screen.h"

/* `ranking.top` may be TOP_TO_FIT. With 0, nothing is left out: no row, process, warning or frame. */
void text_report_print(Screen *screen, const Analysis *analysis, Ranking ranking);

#define TOP_TO_FIT SIZE_MAX

/* The totals, and what they cover. */
void text_summary_print(Screen *screen, const View *view);

/* The verdict and the line to blame, without the reasons. */
void text_verdict_print(Screen *screen, const Analysis *analysis, bool with_memory);

/* A fitted report gives the findings after the first one line each, and only a few. */
void text_diagnosis_print(Screen *screen, const Analysis *analysis, bool is_fitted);

/* The rows of the view's grouping. */
void text_table_print(Screen *screen, const Analysis *analysis, Ranking ranking);

/* The holders of a profile that has some, in place of the rows. `top` is as in a Ranking. */
void text_holders_print(Screen *screen, const Profile *profile, size_t top);

/* For a profile that has no scan: why, and how to get one. */
void text_missing_scan_print(Screen *screen, const Profile *profile);

/* Of a column of calls. */
static inline int text_calls_width(const Profile *profile)
{
    return MAX((int)strlen(label_count(profile->totals.calls).text), (int)strlen("calls"));
}

/* The source text of a place, or else what best says where it is; may be NULL. The caller frees it. */
char *text_place_context(const Profile *profile, const Location *location, GroupKind kind);

/* The fewest directories that tell the rows' files apart, as with several called mod.rs. */
int text_path_depth(const GPtrArray *rows);

/* Prints nothing for one process with no unfollowed child. */
void text_processes_print(Screen *screen, const Analysis *analysis, bool is_whole);

/* About how many lines that takes, unless it is whole. */
int text_processes_height(const Profile *profile);

void text_warnings_print(Screen *screen, const View *view, bool is_whole);
