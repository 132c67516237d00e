/* Suppressions in LeakSanitizer's format: blocks that are meant to stay live are left out of the live
 * figures. */
#pragma once

#include "analyzer/profile/profile.h"

typedef struct {
    char *pattern;
    char *file;
    unsigned line;
    uint64_t
        blocks; /* what it hid; a block counts for the first pattern that its innermost matching frame has */
    uint64_t bytes;
} Suppression;

/* An array of Suppression that owns their strings. NULL gives an empty one. */
GArray *suppressions_copy(const GArray *original);

/* Appends those of a file. A malformed line is refused by its number. */
bool suppressions_read(GArray *suppressions, const char *path, GError **error);

/* Whether the pattern is found in the text. "*" is any text, and "^" and "$" tie it to the start and the end.
 */
bool suppression_matches(const char *pattern, const char *text);

/* What was found out about the frames and stacks of one profile. Starts as all zeroes. */
typedef struct {
    IdMap of_frame;
    IdMap of_stack;
} SuppressionCache;

/* The profile's suppression that hides the blocks of this stack, or NULL. */
Suppression *suppression_of_stack(SuppressionCache *cache, const Profile *profile, StackId stack);

void suppression_cache_clear(SuppressionCache *cache);
