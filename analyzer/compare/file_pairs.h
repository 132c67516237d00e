/* Finds which source file of one build is which of another, wherever the two were built. */
#pragma once

#include "analyzer/compare/digest.h"

/* Maps the old paths that have a counterpart to the new ones, one to one. The strings are borrowed. */
GHashTable *file_pairs_find(const Digest *before, const Digest *after);
