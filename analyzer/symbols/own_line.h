/*
 * Finds the location that a stack's allocations are charged to. The answer depends on that stack and on the
 * program's files alone, never on which other stacks were seen before it.
 */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/*
 * The innermost location of the user's own code that is no wrapper. A stack without one gets its innermost
 * library location, or else its innermost of any kind. In place of Rust's std it gets the library that called
 * std, or else the function of std that wanted the memory. NULL if the stack has no frame.
 */
const Location *own_line_find(Symbolizer *symbolizer, StackId stack);

/* The innermost location outside the allocator, its wrappers, Rust's std and the C/C++ runtimes; or NULL. */
const Location *own_line_find_beyond_std(Symbolizer *symbolizer, StackId stack);

/* The innermost location outside the allocator and its wrappers, whoever's code it is; or NULL. */
const Location *own_line_find_caller(Symbolizer *symbolizer, StackId stack);

/* Whether the own line, or a function that it calls on this stack, is named for growing a buffer. */
bool own_line_grows_buffer(Symbolizer *symbolizer, StackId stack);
