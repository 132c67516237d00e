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

/* Gives the file this text, in place of what the disk has. */
void source_files_provide(SourceFiles *files, const char *path, const char *text);

/* Of the file's lines, whatever their endings; NULL if it cannot be read. The caller frees it. */
char *source_files_checksum(SourceFiles *files, const char *path);

/* From now on the file has no lines, as they are not those that were compiled. */
void source_files_mark_changed(SourceFiles *files, const char *path);
bool source_files_has_changed(SourceFiles *files, const char *path);

/* Ignores indentation. It is never 0. */
uint32_t source_line_checksum(const char *line);

/* A line with that checksum, wherever it now is in a file that has changed; or NULL. */
const char *source_files_find_moved_line(SourceFiles *files, const char *path, uint32_t checksum);

/* As symbolizer_source. */
const char *const *source_files_lines(SourceFiles *files, const char *path, size_t *line_count);
