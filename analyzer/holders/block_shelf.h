/*
 * An index repeats nearly all that the table of live blocks knows. So while a large heap is scanned, its
 * blocks are *shelved*: the table gives them up, and four bytes for each keep what the index lacks.
 */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/holders/block_index.h"

typedef struct BlockShelf BlockShelf;

/*
 * `index` must be of all of `live`, which has so many blocks and none from after `now_tick`. It is borrowed.
 * What the index does not have exactly stays in the table, as does a block that is more than five days old.
 */
BlockShelf *block_shelf_new(LiveBlocks *live, uint64_t block_count, BlockIndex *index, uint64_t now_tick);
void block_shelf_free(BlockShelf *shelf);

/* Ends the block at an address as an event gives it. Returns it, or NULL if none is shelved there. */
const IndexedBlock *block_shelf_take(BlockShelf *shelf, uint64_t address);

/* Of a block of the index, if it is still shelved. */
KnownAmount block_shelf_birth_tick(const BlockShelf *shelf, uint32_t block);

/* Puts what is left back into the table. `sites` maps the index's sites to those that the table had. */
void block_shelf_restore(const BlockShelf *shelf, LiveBlocks *live, const uint32_t *sites);
