/* The entry points that only jemalloc, tcmalloc or mimalloc have. */
#pragma once

#include "preload/sys/redirect.h"

enum { EXTENSIONS_MAX_COUNT = 64 };

/* Finds those of the allocator in use, before any is redirected, and returns how many entries it wrote. */
size_t extensions_find(Redirection found[EXTENSIONS_MAX_COUNT]);
