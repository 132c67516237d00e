/* Copies a set of logs into one file, with their symbols. */
#pragma once

#include "analyzer/log/log_set.h"

#include <stdio.h>

typedef struct Portable Portable;

/* Borrows the set. A log that still grows is copied as it is now, so make the symbols afterwards. */
Portable *portable_new(const LogSet *logs);
void portable_free(Portable *portable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Portable, portable_free)

/*
 * `symbols` are payloads (GBytes), which replace those in the logs. Every other sound chunk is copied,
 * whatever its kind, and what was lost stays known. The caller checks the stream for errors.
 */
bool portable_write(Portable *portable, const GPtrArray *symbols, FILE *stream, GError **error);
