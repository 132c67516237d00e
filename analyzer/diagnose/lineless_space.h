/* Free space that only the allocator's statement shows: it is older than the log, or no sample lay there. */
#pragma once

#include "analyzer/diagnose/evidence.h"

/* Adds so much of it to the candidates for a finding, as ROW_NONE, less what the program fills again. */
void lineless_space_offer(const Evidence *evidence, uint64_t bytes, GArray *row_bytes);

void lineless_space_explain_gaps(const Evidence *evidence, Finding *finding);

/* `reason` is the words that follow the bytes. The advice is set already. */
void lineless_space_explain_empty_pages(const Evidence *evidence, const char *reason, Finding *finding);

/* A clause on what the statement says is in use, after a comma; or "". The caller frees it. */
char *lineless_space_describe_use(const Evidence *evidence);
