/* Names a finding by the callers of the stacks behind it, which tell them from the line's innocent stacks. */
#pragma once

#include "analyzer/diagnose/evidence.h"

#define FROM_NOTHING G_MAXUINT

/* The stacks of the last point up to this one that has them; NULL if none has. */
const StackLevels *evidence_stacks_at(const Evidence *evidence, guint index);

/*
 * Gives the last finding its callers, by what its line's stacks gained between two points. With FROM_NOTHING
 * that is all that they held. If the gain has several callers that each matter, it becomes a finding for
 * each.
 */
void callers_name(Evidence *evidence, guint from_index, guint to_index);

/* The same, by how the finding's own bytes are spread over stacks. `stacks` may be NULL. */
void callers_name_among(Evidence *evidence, const StackLevels *stacks);

/* Whether a stack is one of those that a finding with a line is about. */
bool callers_match(const Evidence *evidence, const Finding *finding, StackId stack);
