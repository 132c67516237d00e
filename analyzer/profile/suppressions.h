/* Suppressions in LeakSanitizer's format: blocks meant to stay live are left out of the live figures. */
#pragma once

#include "analyzer/profile/pattern_index.h"
#include "analyzer/symbols/stack_search.h"

typedef struct {
    char *pattern;
    char *file;
    unsigned line;
    uint64_t
        blocks; /* what it hid; a block counts for the first pattern that its innermost matching frame has */
    uint64_t bytes;
} Suppression;

/* An empty array of Suppression that owns their strings. */
GArray *suppressions_new(void);

/* Appends those of a file. A malformed line is refused by its number. */
bool suppressions_read(GArray *suppressions, const char *path, GError **error);

/* Remembers what it has found out about frames and stacks. */
typedef struct {
    PatternIndex *index;
    StackSearch search;
    IdMap of_stack;
} SuppressionSearch;

/* Borrows the patterns. */
SuppressionSearch suppression_search_make(const GArray *suppressions);
void suppression_search_clear(SuppressionSearch *search);

/* The index of the suppression that hides the blocks of a stack, or -1. */
int suppression_search_find(SuppressionSearch *search, Symbolizer *symbolizer, StackId stack);
