/* Sums the figures of replayed processes into a profile's rows, stacks and totals. */
#pragma once

#include "analyzer/profile/suppressions.h"

/* Starts as all zeroes. */
typedef struct {
    IdMap total_of_stack; /* indexes the profile's stack totals, plus one */
    GArray *peaks;        /* where the lead process's peaks were written, to undo if another takes the lead */
    IdMap group_of_total;
    SuppressionCache suppressed;
} Ledger;

/* Leaves the replay as it is, so that it can go on. The cost follows this process alone. */
void ledger_add_process(Ledger *ledger, Profile *profile, const Replay *replay, bool is_lead);

/* Takes the suppressed blocks of the process just added out of the live figures. Returns their bytes. */
uint64_t ledger_suppress(Ledger *ledger, Profile *profile, const Replay *replay);

/* Fills in what depends on all processes. */
void ledger_close(Ledger *ledger, Profile *profile);

Ledger ledger_copy(const Ledger *ledger);
void ledger_clear(Ledger *ledger);
