/* Hooks for the entry points that only some allocators have. sys/allocators.h lists them. */
#pragma once

#include "preload/sys/allocators.h"
#include "preload/sys/redirect.h"

enum { EXTENSIONS_MAX_COUNT = 192 };

/*
 * Pairs each entry point that `source` has with its hook, which from now on calls that function. Returns how
 * many it wrote. Call it before any is redirected.
 */
size_t extensions_find(FunctionSource source, Redirection found[EXTENSIONS_MAX_COUNT]);

/* The same for the allocator that serves malloc, if that is not glibc's. */
size_t extensions_find_in_use(Redirection found[EXTENSIONS_MAX_COUNT]);
