/* What every cause's rule starts from. */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/base/thresholds.h"
#include "analyzer/base/units.h"
#include "analyzer/diagnose/finding.h"
#include "analyzer/profile/profile.h"

/* What will not help where the program itself keeps the memory. */
#define FUTILE_ALLOCATOR "malloc_trim or another allocator."

typedef struct {
    const Profile *profile;  /* of one process alone, which is thus its lead; see Judge */
    const GArray *rows;      /* RowId: the lines that allocate in it */
    const GPtrArray *points; /* its RssPoints; at least one */
    guint moment_index;
    const RssPoint *moment;
    const RssPoint *measured;       /* the point with a census that stands for the moment; NULL if none has */
    const double *places;           /* of the points up to the moment, in work; only while the rules run */
    const struct Trend *heap_trend; /* see trend_of_heap(); likewise, and only for a sampled log */
    uint64_t start_ns;
    uint64_t most_older_bytes; /* of the heap that was there before the recording */
    uint64_t reused_bytes;     /* free at the moment, but needed again and again */
    uint64_t refilled_bytes;   /* the part of that which lies in the older heap */
    uint64_t often_live_bytes; /* the part of an estimated remainder that the heap fills again and again */
    GArray *findings;
    char *remark;     /* what a healthy verdict should add; may be NULL */
    RowBytes unclear; /* growth of RSS that samples cannot tell from a leak, and the line that gained most */
} Evidence;

/* Whether an amount is enough of RSS to be a finding, or a minor one. */
bool bytes_are_large(uint64_t bytes, uint64_t rss_bytes);
bool evidence_is_large(const Evidence *evidence, uint64_t bytes);
bool evidence_is_notable(const Evidence *evidence, uint64_t bytes);
bool evidence_is_dominant(const Evidence *evidence, uint64_t bytes);

/* Less growth than this is drift. */
uint64_t evidence_least_leak_bytes(const Evidence *evidence);

/* Whether the run is too short for growth to mean anything. */
bool evidence_is_brief(const Evidence *evidence);

/* Whether the process was seen awake for half of the time from its start to this point. */
bool evidence_was_awake(const Evidence *evidence, guint index);

/* Whether the process went from its start to this point without waiting for work, as in loading data. */
bool evidence_has_no_waiting(const Evidence *evidence, guint index);

/* A further sentence, after a space, if huge pages are only inferred; else "". */
const char *evidence_huge_page_caveat(const Evidence *evidence);

/* The option for a sampled run with far less noise, such as "--sample=32K". */
Label evidence_finer_sampling(const Evidence *evidence);

/* Sets the remark, unless there is one. */
void evidence_remark(Evidence *evidence, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a finding that spans the run up to the moment. The pointer lasts until the next one is added. */
Finding *evidence_add(Evidence *evidence, Cause cause, Urgency urgency, RowId row, uint64_t bytes);

/* Takes back the findings of one cause on a line, for which a rule has a better one. */
void evidence_withdraw(Evidence *evidence, Cause cause, RowId row);

/* Keeps the greatest candidate, and the next few with a fair share of `all_bytes`, greatest first. */
void evidence_keep_greatest(GArray *row_bytes, uint64_t all_bytes);

/* Whether a census of every block stands for the moment. */
static inline bool evidence_is_exact(const Evidence *evidence)
{
    return evidence->measured && rss_point_is_exact(evidence->measured);
}

/* NULL for ROW_NONE. */
static inline const Row *evidence_row(const Evidence *evidence, RowId row)
{
    return profile_line(evidence->profile, row);
}

static inline const Row *evidence_row_at(const Evidence *evidence, guint index)
{
    return &evidence->profile->lines[g_array_index(evidence->rows, RowId, index)];
}

/* "parse.c:12", or else the function. The caller frees it. */
char *evidence_place(const Evidence *evidence, RowId row);
