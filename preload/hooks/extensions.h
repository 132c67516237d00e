/* Hooks for the entry points that only some allocators have. sys/allocators.h lists them. */
#pragma once

#include "preload/patch/linked_allocator.h"
#include "preload/sys/allocators.h"
#include "preload/sys/redirect.h"

enum { EXTENSIONS_MAX_COUNT = 192, EXTENSIONS_MAX_LISTED = EXTENSIONS_MAX_COUNT + 64 };

/*
 * Pairs each entry point of the allocator that serves malloc, unless that is glibc's, with its hook, which
 * from now on calls that function. Returns how many it wrote. Call it before any is redirected.
 */
size_t extensions_find_in_use(Redirection found[EXTENSIONS_MAX_COUNT]);

/* All that a linked-in allocator may have, with the hooks for a detour. Returns how many it wrote. */
size_t extensions_list(EntryPoint entries[EXTENSIONS_MAX_LISTED]);
