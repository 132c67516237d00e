/* Finds the allocator calls that a module can make without reaching a hook. */
#pragma once

#include "preload/sys/text.h"

#include <link.h>

/*
 * Adds the names of such imports to `names`, each with its NUL, as far as they fit. They are entry points
 * that we have no hook for, or those of a second allocator. Call it once the hooks are in place.
 */
void unhooked_imports_list(const struct link_map *module, Text *names);
