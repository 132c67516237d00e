/* Which sites a scan looks at closely, and which it tells apart. Symbols are costly, and most sites hold
 * little. */
#pragma once

#include "analyzer/holders/waste.h"
#include "analyzer/symbols/symbolizer.h"

typedef struct {
    StackId *stacks; /* these three by site */
    SiteWaste *wastes;
    uint64_t *live_bytes;
    uint32_t count;
} SiteChoice;

/* Takes `stacks`, which has the stack of each site. */
SiteChoice site_choice_make(Symbolizer *symbolizer, const BlockIndex *index, StackId *stacks, uint32_t count);
void site_choice_clear(SiteChoice *choice);

/* For StepSource. Of very many sites, the lesser ones of one line are kin. The caller frees it. */
uint32_t *site_choice_kin(const SiteChoice *choice, Symbolizer *symbolizer);
