/* Makes the past of one process from its batches, be they events or an earlier checkpoint's. */
#pragma once

#include "analyzer/log/past.h"

enum { MOST_WAYPOINTS = 256 };

typedef struct PastMaker PastMaker;

/* Borrows both. `stacks` is the reader's table. */
PastMaker *past_maker_new(const LogInfo *log, const StackTable *stacks);
void past_maker_free(PastMaker *maker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PastMaker, past_maker_free)

void past_maker_feed(PastMaker *maker, const Batch *batch);

/* Call it once. The past stays the maker's, and may be thinned. NULL if there was no batch. */
Past *past_maker_finish(PastMaker *maker);
