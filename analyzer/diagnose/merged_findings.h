/* The findings of all processes as one list. */
#pragma once

#include "analyzer/diagnose/judgement.h"

/*
 * Findings of one cause, mechanism and line become one, with the words of the worst and the bytes of all that
 * ran at the same time. The lead's first finding comes first. The list borrows the sentences.
 */
GArray *merged_findings_new(const Profile *profile, const Judgement *const *judgements);
