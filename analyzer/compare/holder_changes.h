/* The holders that retain much more or much less in one run than in another. */
#pragma once

#include "analyzer/compare/digest.h"

typedef struct {
    const char *name; /* a digest's */
    uint64_t before_bytes;
    uint64_t after_bytes;
} HolderChange;

/* Returns an array of HolderChange, the greatest first. It is empty unless both runs were scanned. */
GArray *holder_changes_find(const Digest *before, const Digest *after);
