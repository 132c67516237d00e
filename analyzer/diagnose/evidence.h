/* What every cause's rule starts from, and the rules. docs/diagnosis.md states them for users. */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/base/units.h"
#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/diagnosis.h"

#define MIB ((uint64_t)1 << 20)
#define LARGE_BYTES (8 * MIB)

typedef struct {
    const Profile *profile;
    const GPtrArray *points; /* the lead process's RssPoints; at least one */
    guint moment_index;
    const RssPoint *moment;
    const RssPoint *measured; /* the point with a census that stands for the moment; NULL if none has */
    uint64_t start_ns;
    uint64_t most_older_bytes; /* of the heap that was there before the recording */
    uint64_t reused_bytes;     /* free at the moment, but needed again and again */
    GArray *findings;
    char *remark; /* what a healthy verdict should add; may be NULL */
} Evidence;

/* Sets the moment and what follows from it. */
void evidence_find_moment(Evidence *evidence);

/*
 * Threads that end one by one, or a long epilogue, make a teardown that looks like work. Moves the moment
 * back to the end of a level of free space, mappings and stacks that held for most of the run, if there is
 * one.
 */
bool evidence_find_earlier_moment(Evidence *evidence);

/* These two need a census, and so every block. */
void fragmentation_find(Evidence *evidence);
void retention_find(Evidence *evidence);

void non_heap_find(Evidence *evidence);
void leak_find(Evidence *evidence);
void spike_find(Evidence *evidence);
void churn_find(Evidence *evidence);
void plateau_find(Evidence *evidence);

/* Whether an amount is enough of RSS to be a finding, or a minor one. */
bool evidence_is_large(const Evidence *evidence, uint64_t bytes);
bool evidence_is_notable(const Evidence *evidence, uint64_t bytes);

/* Adds a finding that spans the run up to the moment. The pointer lasts until the next one is added. */
Finding *evidence_add(Evidence *evidence, Cause cause, Urgency urgency, RowId row, uint64_t bytes);

/* How urgent free space of one kind is, if it is notable. */
bool evidence_weigh_free_space(const Evidence *evidence, RssPart part, Urgency *urgency);

/* Keeps the greatest of the candidates, and the next few that are at least `least_bytes`, greatest first. */
void evidence_keep_greatest(GArray *row_bytes, uint64_t least_bytes);

/* NULL for ROW_NONE. */
static inline const Row *evidence_row(const Evidence *evidence, RowId row)
{
    return profile_line(evidence->profile, row);
}

/* "parse.c:12", or else the function. The caller frees it. */
char *evidence_place(const Evidence *evidence, RowId row);
