/*
 * A module's source files: where each is now, whether it is still what was compiled, and what its lines say.
 * Private to this folder.
 */
#pragma once

#include "analyzer/symbols/ownership.h"
#include "analyzer/symbols/source_text.h"

typedef struct {
    const char *directory; /* as the debug information has it */
    const char *built;     /* normalised */
    const char *mapped;    /* after the source maps */
    const char *path;      /* the same as valid UTF-8, as in a Location */
    bool is_library;
    bool is_generated; /* by its path */
    bool is_newer;     /* than the binary */
} SourcePath;

typedef struct SourcePaths SourcePaths;

/* Borrows all. Paths are interned in `strings`. */
SourcePaths *source_paths_new(const SymbolOptions *options, GStringChunk *strings, Problems *problems);
void source_paths_free(SourcePaths *paths);

/* A path from debug information, joined to its unit's `directory` (or NULL) and normalised. */
char *source_path_normalise(const char *directory, const char *file);

/* A normalised path after the source maps; the longest OLD that fits decides. */
char *source_paths_map(const SourcePaths *paths, const char *path);

/* `file` is a SourceFrame's. The result lives as long as `paths`. */
const SourcePath *source_paths_find(SourcePaths *paths, OpenModule *module, const SourceUnit *unit,
                                    const char *file);

/* Reads a file on first use. `file` is a Location's, or any other path on this machine. */
SourceText *source_paths_read(SourcePaths *paths, const char *file);

/* Each takes a location of that module. */
bool source_paths_is_generated(SourcePaths *paths, const OpenModule *module, const Location *location);

/* The line's text as it was compiled, or NULL. */
const char *source_paths_text(SourcePaths *paths, const OpenModule *module, const Location *location);

/* For library_call_name(); "" if nothing is known. */
const char *source_paths_clues(SourcePaths *paths, const OpenModule *module, const Location *location);

/* Adds to the module's answers what the three above need without the file and, `with_source`, its text. */
void source_paths_note(SourcePaths *paths, const OpenModule *module, const Location *location,
                       bool with_source);
