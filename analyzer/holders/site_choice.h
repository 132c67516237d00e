/* Which sites a scan looks at closely, and which it tells apart. Symbols are costly; most sites are small. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/holders/waste.h"
#include "analyzer/symbols/symbolizer.h"

typedef struct {
    StackId *stacks; /* these three by site */
    SiteWaste *wastes;
    uint64_t *live_bytes;
    uint32_t count;
    uint64_t total_bytes;
    IdMap site_of_stack; /* plus one */
} SiteChoice;

/* The index's blocks come with stacks for their sites. This numbers those, in the stacks' order. */
SiteChoice site_choice_make(Symbolizer *symbolizer, BlockIndex *index);

/* The same for blocks that were appended, from the first of them. Their sites are not looked at closely. */
void site_choice_extend(SiteChoice *choice, BlockIndex *index, uint32_t first);

void site_choice_clear(SiteChoice *choice);

/* For StepSource. Of very many sites, the lesser ones of one line are kin. The caller frees it. */
uint32_t *site_choice_kin(const SiteChoice *choice, Symbolizer *symbolizer);
