/* Tells why a hook was called while the thread's lane was busy. */
#pragma once

#include "preload/unwind/walker.h"

#include <stdbool.h>

/*
 * Returns true if the allocator made the call, as part of one that is being recorded. Otherwise it is the
 * program's: a signal handler has interrupted a hook, or has left one for good through longjmp or a
 * cancellation. `caller` is the hook's return address.
 */
bool nesting_is_allocators(const void *caller);

/* Whether the program itself made the call whose hook has this frame, so that no allocator's lock is held. */
bool nesting_is_programs_own(Registers start);
