/* Finds the files that belong to a recorded module. A file of another build is never returned. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/symbolizer.h"

/* Why a search found nothing. The caller frees `other_build`. */
typedef struct {
    char *other_build; /* a file that was in the right place, but is of another build */
    int error_number;  /* from the first place that was tried */
} SearchFailure;

/* `build_id` may be NULL, and then any file at the path is taken. */
ElfFile *file_search_binary(const SymbolOptions *options, const char *path, const char *build_id,
                            SearchFailure *failure);

/* The separate debug file, by build id and then by the debuglink of `binary`, which may be NULL. */
ElfFile *file_search_debug(const SymbolOptions *options, const char *path, const char *build_id,
                           const ElfFile *binary, SearchFailure *failure);

/* Asks the servers in DEBUGINFOD_URLS for a debug file. Without that variable it does nothing. */
ElfFile *file_search_debuginfod(const char *build_id);

/* The file that dwz split from `debug`. If one is named, sets *name, which lives as long as `debug`. */
ElfFile *file_search_shared_debug(const SymbolOptions *options, const ElfFile *debug, const char **name);
