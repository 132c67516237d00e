/* Sums the figures of replayed processes into a profile's rows, stacks and totals. */
#pragma once

#include "analyzer/profile/profile.h"

/* Starts as all zeroes. */
typedef struct {
    IdMap total_of_stack; /* indexes the profile's stack totals, plus one */
    GArray *peaks;        /* where the lead process's peaks were written, to undo if another takes the lead */
    IdMap group_of_total;
} Ledger;

/* Leaves the replay as it is, so that it can go on. The cost follows this process alone. */
void ledger_add_process(Ledger *ledger, Profile *profile, const Replay *replay, bool is_lead);

/* Fills in what depends on all processes. */
void ledger_close(Ledger *ledger, Profile *profile);

void ledger_clear(Ledger *ledger);
