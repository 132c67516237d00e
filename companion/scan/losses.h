/* Decides which unreached blocks are certainly lost, and sums those by their sites and their heads'. */
#pragma once

#include "analyzer/holders/step_tree.h"
#include "companion/scan/snapshot.h"

typedef struct Losses Losses;

Losses *losses_new(const Snapshot *snapshot);
void losses_free(Losses *losses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Losses, losses_free)

/*
 * As reach_find(). At exit, all that is unreached is lost. While the program runs it moves its pointers, so a
 * block must have been unreached in the scan before too. And a blocked thread's registers are unseen, so the
 * heads of a site must be more than those could hold.
 */
Reach losses_find_reach(Losses *losses, PointerGraph *graph, const uint32_t *ranks);

/* For StepSource. */
void losses_note(void *losses, uint32_t block, uint32_t head);

/* Returns an array of ScanLoss, the largest first, with sites in place of the fingerprints. */
GArray *losses_list(const Losses *losses);
