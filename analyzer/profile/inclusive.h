/* Works out the inclusive figures of a view's rows. */
#pragma once

#include "analyzer/profile/profile.h"

/*
 * `lines` and `groups` are arrays of Row, by RowId. Each gains a row for every own line, or function or
 * module, that is on one of the stacks and has none yet.
 */
void inclusive_fill(Symbolizer *symbolizer, const StackTotal *stacks, uint32_t stack_count, GArray *lines,
                    GArray *groups);
