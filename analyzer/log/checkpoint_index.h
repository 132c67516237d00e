/* Indexes the checkpoint of a log that has been folded. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

/* For a log that is still a ring: reads the checkpoint that the header names. Call it before any scan. */
void checkpoint_index_open(LogFile *file);

/* Indexes the chunks in a sound bundle. */
void checkpoint_index_add_bundle(LogFile *file, const ChunkHeader *bundle);

/* Whether a later checkpoint has taken in parked chunks that we have not seen. Ask before scanning them. */
bool checkpoint_index_has_taken_parked(const LogFile *file);
