/* Tells the log which frames call a linked-in allocator, so that a reader knows whose each block is. */
#pragma once

#include "preload/record/lane.h"

/* For a stack that is not below the lane's `first_unlinked_stack`. `original` is what its hook calls. */
void linked_callers_note(Lane *lane, uint32_t stack, uintptr_t return_address, const void *original);
