/* Fills the lists of a past from a heap whose sites, and lines less one, are its tracks. */
#pragma once

#include "analyzer/log/past.h"
#include "analyzer/rss/last_users.h"

/* Completes the threads and the tracks, whose traits then lie in `traits`. */
void past_heap_describe(Past *past, const Heap *heap, GByteArray *traits);

void past_heap_list_freed(Past *past, const LastUsers *users);

/* `owner_of_track` holds numbers of 32 bits. */
void past_heap_list_blocks(Past *past, const Heap *heap, const GArray *owner_of_track);
