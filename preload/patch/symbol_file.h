/* The full symbol table of a loaded module, which is not loaded: it lies in its file or debug file. */
#pragma once

#include "preload/sys/real.h"
#include "preload/unwind/modules.h"

typedef struct {
    const char *bytes;
    size_t size_bytes;
    const ElfW(Shdr) * sections;
    size_t section_count;
    const ElfW(Shdr) * table;
    uintptr_t bias;
} SymbolFile;

/*
 * `path` is the module's. Returns false if neither that file, nor one under /usr/lib/debug/.build-id, nor the
 * one that its debug link names is of this build and has a table.
 */
bool symbol_file_open(SymbolFile *file, const LoadedModule *module, const char *path);
void symbol_file_close(SymbolFile *file);

typedef struct {
    const char *name; /* it lasts until the file is closed */
    AddressRange extent;
    bool is_local;
    bool is_public; /* neither local nor hidden */
    unsigned section;
} Symbol;

enum {
    SYMBOLS_OF_FUNCTIONS = 1 << STT_FUNC,
    SYMBOLS_OF_VARIABLES = 1 << STT_OBJECT,
    SYMBOLS_OF_THREAD_LOCALS = 1 << STT_TLS,
};

void symbol_file_visit(const SymbolFile *file, unsigned types, void (*visit)(const Symbol *, void *context),
                       void *context);

/* Whether the code in memory is that in the file. A debug file has none, so its build id must do. */
bool symbol_file_has_same_code(const SymbolFile *file, const Symbol *symbol);
