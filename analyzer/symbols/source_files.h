/* Where source files are on this machine, and what they hold. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

typedef struct SourceFiles SourceFiles;

/* Borrows `options`. */
SourceFiles *source_files_new(const SymbolOptions *options);
void source_files_free(SourceFiles *files);

/* A path from debug information, joined to its unit's `directory` (or NULL) and normalised. */
char *source_path_normalise(const char *directory, const char *file);

/* A normalised path after the source maps; the longest OLD that fits decides. */
char *source_files_map(const SourceFiles *files, const char *path);

/* As symbolizer_source. */
const char *const *source_files_lines(SourceFiles *files, const char *path, size_t *line_count);
