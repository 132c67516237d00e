/* Sorts the heap's empty pages by what last lay on them, and by where they lie in glibc's heaps. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/rss/rss_point.h"

typedef struct {
    GArray *groups; /* EmptyPages */
    IdMap index_of_key;
    GArray *above; /* EmptyPages: those of this heap since its last page in use */
    uint64_t heap;
    uint64_t room_bytes; /* from the last empty page to the heap's limit, less a block like its last */
} EmptyTally;

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    bool is_in_break;
} HeapPage;

FreedSize empty_pages_classify(uint64_t freed_bytes);

/* It adds to `groups`, which it borrows. */
EmptyTally empty_tally_make(GArray *groups);

/* Pages must come in rising order. `freed_bytes` is the size of the last block there; 0 if there was none. */
void empty_tally_add(EmptyTally *tally, HeapPage page, RowId row, uint64_t freed_bytes);
void empty_tally_pass_used(EmptyTally *tally, HeapPage page);

/* Adds the last pages, and frees the tally. */
void empty_tally_finish(EmptyTally *tally);
