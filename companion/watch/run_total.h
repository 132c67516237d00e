/*
 * The memory of the run as a whole. A page's share in each PSS moves with every fork and exit, so a sum holds
 * only readings of one round, which are taken one straight after another.
 */
#pragma once

#include "analyzer/base/control_group.h"
#include "companion/watch/process_memory.h"
#include "companion/watch/roster.h"

/* Start it zeroed. */
typedef struct {
    GArray *shares; /* of the round that is under way; else NULL */
    guint next;
    ReadDepth depth;
    ControlGroup *group;
    uint64_t kills_before;           /* the group's count, less the run's kills in groups that it has left */
    uint64_t most_with_hidden_bytes; /* the highest sum, with RSS for each PSS that is hidden from us */
    guint most_living_count;         /* the caller keeps this up to date */
    guint most_summed_count;
    RunPayload figures;
    RunPayload written;
} RunTotal;

void run_total_begin_round(RunTotal *total, Roster *roster, ReadDepth depth);

/* Reads one more process. The round is over once `shares` is NULL. */
void run_total_continue(RunTotal *total, Roster *roster);

/* Reads the control group of this process. For a `pid` of 0, the group is the same as the last time. */
void run_total_read_group(RunTotal *total, pid_t pid);

/* Writes the figures if they have risen notably. The final ones always go in, and show that we were there. */
void run_total_write(RunTotal *total, WatchedLog *log, bool is_final);

void run_total_clear(RunTotal *total);
