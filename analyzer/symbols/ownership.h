/* Decides whose code a location is, by its names and by the user's patterns. Private to this folder. */
#pragma once

#include "analyzer/symbols/field_names.h"
#include "analyzer/symbols/lookup.h"

typedef struct {
    const Module *module; /* NULL until it is opened */
    Lookup *lookup;       /* NULL for code that has no file */
    GArray *variables;    /* these three are NULL until needed */
    GArray *data_symbols;
    FieldNames *fields;
    const char *path; /* as in a Location */
    const char *name;
    Origin origin;
    bool is_library;
    bool wants_lines;
    bool has_newer_source;
} OpenModule;

/* Whether it is a program that the user built, or a library of theirs with lines. */
bool ownership_is_user_code(const SymbolOptions *options, AnswerSet *answers, const Module *module);

CodeClass ownership_default_class(const SymbolOptions *options, const OpenModule *open,
                                  const Location *location, bool has_library_file);

/* The class that --own, --not-own and --wrapper give a location that would have `class` without them. */
CodeClass ownership_apply_patterns(const SymbolOptions *options, const Location *location, CodeClass class);
