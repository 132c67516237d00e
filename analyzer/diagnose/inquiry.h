/* What every cause's rule starts from, and the rules. docs/diagnosis.md states them for users. */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/base/units.h"
#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/profile/attribution.h"

#define MIB ((uint64_t)1 << 20)
#define LARGE_BYTES (8 * MIB)

typedef struct {
    const Profile *profile;
    const MemoryHistory *history; /* has at least one point */
    guint moment_index;
    const MemoryPoint *moment;
    const MemoryPoint *measured; /* the point with a census that stands for the moment; NULL if none has */
    uint64_t start_ns;
    uint64_t most_older_bytes; /* of the heap that was there before the recording */
    uint64_t reused_bytes;     /* free at the moment, but needed again and again */
    GArray *findings;
    char *remark; /* what a healthy verdict should add; may be NULL */
} Inquiry;

/* Sets the moment and what follows from it. */
void inquiry_find_moment(Inquiry *inquiry);

/*
 * Threads that end one by one, or a long epilogue, make a teardown that looks like work. Moves the moment
 * back to the end of a level of free space, mappings and stacks that held for most of the run, if there is
 * one.
 */
bool inquiry_find_earlier_moment(Inquiry *inquiry);

/* These two need a census, and so every block. */
void fragmentation_find(Inquiry *inquiry);
void retention_find(Inquiry *inquiry);

void non_heap_find(Inquiry *inquiry);
void leak_find(Inquiry *inquiry);
void spike_find(Inquiry *inquiry);
void churn_find(Inquiry *inquiry);
void plateau_find(Inquiry *inquiry);

/* Whether an amount is enough of RSS to be a finding, or a minor one. */
bool inquiry_is_large(const Inquiry *inquiry, uint64_t bytes);
bool inquiry_is_notable(const Inquiry *inquiry, uint64_t bytes);

/* Adds a finding that spans the run up to the moment. The pointer lasts until the next one is added. */
Finding *inquiry_add(Inquiry *inquiry, Cause cause, Urgency urgency, RowId row, uint64_t bytes);

/* How urgent free space of one kind is, if it is notable. */
bool inquiry_weigh_free_space(const Inquiry *inquiry, RssPart part, Urgency *urgency);

/* Keeps the greatest of the candidates, and the next few that are at least `least_bytes`, greatest first. */
void inquiry_keep_greatest(GArray *row_bytes, uint64_t least_bytes);

/* NULL for ROW_NONE. */
static inline const Row *inquiry_row(const Inquiry *inquiry, RowId row)
{
    return profile_row(inquiry->profile, row);
}

/* "parse.c:12", or else the function. The caller frees it. */
char *inquiry_place(const Inquiry *inquiry, RowId row);
