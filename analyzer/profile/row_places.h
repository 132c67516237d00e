/* Gives rows the stack and the location that they are shown with, whatever the order of the events was. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/profile/selection.h"

/*
 * `rows` are the lines that `stacks` count towards or, with a selection, its groups. A row with none of the
 * stacks is left alone. Returns how many of the calls have a stack that was cut.
 */
uint64_t row_places_fill(Row *rows, uint32_t row_count, const StackTotal *stacks, uint32_t stack_count,
                         Symbolizer *symbolizer, Selection *groups);
