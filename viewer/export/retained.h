/* The holders as a call tree, so that the formats for flame graphs can write them as they write stacks. */
#pragma once

#include "viewer/export/tips.h"

/* The figure under which such a tree and its tips keep retained bytes. */
#define RETAINED_AS FIGURE_LIVE

/*
 * Adds to a new tree the steps that retain most: beneath each root, a node for each field and each line.
 * The profile must have holders. In the tips, a stack stands for a step, and a merged one counts in its
 * parent.
 */
Tips retained_grow(CallTree *tree, size_t most_steps);
