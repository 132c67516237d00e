/* Function names as people read them. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* Both strings are interned, valid UTF-8. */
typedef struct {
    const char *full;
    const char *brief; /* without parameters and template arguments */
    Language language; /* by the mangling; unknown if there was none */
} FunctionName;

/* Demangles a symbol, and drops hashes, versions and the suffixes of compiler clones such as ".cold". */
FunctionName function_name_parse(const char *symbol, GStringChunk *strings);

/* The part of a brief name after its last "::". */
const char *function_name_last_part(const char *brief);

/* Interns `text`, with any invalid UTF-8 replaced. */
const char *intern_as_utf8(GStringChunk *strings, const char *text);
