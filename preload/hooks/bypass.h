/*
 * The tests by which a hook passes on a call that is not sampled, as code for a detour to run in its place.
 * That spares such a call of a linked-in allocator two indirect jumps.
 */
#pragma once

#include "preload/patch/detour.h"

/* For an entry point whose first parameter is all the bytes that it allocates. */
Bypass bypass_of_allocation(void);

/* For one that frees its first parameter. */
Bypass bypass_of_free(void);
