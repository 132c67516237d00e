/* The static and thread-local variables of a module, by its symbol table. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* The strings are interned, as in a Location. */
typedef struct {
    const char *name; /* demangled */
    const char *module_path;
    uint64_t offset; /* from the module's first page, or from the start of its thread-local storage */
    uint64_t size_bytes;
} Variable;

/*
 * The large static ones: Variable, rising and disjoint; none if the file is stripped or gone. It lives as
 * long as the symbolizer.
 */
const GArray *variables_of_module(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes);

/* The one of any size around an offset, from the file itself. Its name is NULL if there is none. */
Variable variables_find(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes, uint64_t offset,
                        bool is_thread_local);
