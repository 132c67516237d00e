/* Which Rust crate a location belongs to, and which parts of Rust's own library only pass memory on. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/*
 * The crate that has the location's source, spelled as in a `use`. NULL for code that is in no crate.
 * It does not read `location->crate`. The caller frees it.
 */
char *crate_find(const Location *location);

/* Whether it is in std, alloc, core, or the hash table behind std's. */
bool crate_is_standard(const Location *location);

/* Whether it is in a standard allocator, container or adapter, which allocates only for its caller. */
bool crate_allocates_for_caller(const Location *location);
