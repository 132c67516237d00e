/* Symbols that travel in a log, so that it can be read once its binaries are rebuilt or gone. */
#pragma once

#include "analyzer/log/log_file.h"
#include "analyzer/symbols/symbolizer.h"

/* Takes what the log gained since `*taken_count`, which starts at 0. Call it before asking of its modules. */
void saved_symbols_take(Symbolizer *symbolizer, const LogFile *file, guint *taken_count);

/*
 * Resolves every frame met so far, and appends the answers for each module to the first log that names it. A
 * log that has no room or cannot be written stays as it is. Returns how many bytes the logs gained.
 */
uint64_t saved_symbols_keep(Symbolizer *symbolizer);

/* Does ahead the slow part of that, for the frames from `*prepared_count` on. No report differs for it. */
void saved_symbols_prepare(Symbolizer *symbolizer, FrameId *prepared_count);

/* The same answers and the lines of libraries too, as payloads (GBytes) of CHUNK_SYMBOLS. */
GPtrArray *saved_symbols_pack(Symbolizer *symbolizer, bool with_source);
