/* Indexes what parents and the companion have added to a log. Private to this folder. */
#pragma once

#include "analyzer/log/log_info.h"

void outside_index_init(OutsideFacts *facts);
void outside_index_clear(OutsideFacts *facts);

/* Takes the kinds of preload/format/outside.h, and ignores others. Returns false for a short payload. */
bool outside_index_add(OutsideFacts *facts, const ChunkHeader *chunk, const void *payload);
