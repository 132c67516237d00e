/* Why glibc keeps the empty pages that a line left. */
#pragma once

#include "analyzer/diagnose/free_space.h"

/*
 * Sets the finding's mechanism, advice, related row and what will not help. `pages` are the most of the
 * line's that are alike. Returns the words that follow "Its freed blocks left 9 MiB", which the caller frees.
 */
char *retention_explain_glibc(const Evidence *evidence, const EmptyPages *pages, Finding *finding);

/* The same for pages that only a statement shows. It sets no mechanism. */
char *retention_explain_glibc_lineless(const Evidence *evidence, Finding *finding);
