/* Finds the first of many suppression patterns that a text matches, without trying each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct PatternIndex PatternIndex;

/* Whether the text has the pattern. "*" is any text, and "^" and "$" tie it to the start and the end. */
bool pattern_matches(const char *pattern, const char *text);

/* Takes over the list, and borrows its patterns. */
PatternIndex *pattern_index_new(GPtrArray *patterns);
void pattern_index_free(PatternIndex *index);

/* The number of the first pattern that matches, or G_MAXUINT. Answers are kept by the text's address. */
guint pattern_index_find(PatternIndex *index, const char *text);
