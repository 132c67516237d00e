/* The functions that an ELF file's symbol tables define. Names live as long as the file. */
#pragma once

#include "analyzer/symbols/elf_file.h"

typedef struct SymbolTable SymbolTable;

/* Reads the full table if the file has one, or else the dynamic one. */
SymbolTable *symbol_table_new(const ElfFile *file);
void symbol_table_free(SymbolTable *table);

/* The name of the function that contains the address, never of one that is only near it; or NULL. */
const char *symbol_table_find(SymbolTable *table, uint64_t file_address);

/* Whether any function has one of the NULL-terminated names, or is a compiler's copy of such a one. */
bool symbol_table_defines(const SymbolTable *table, const char *const *names);

/* Whether `test` is true of any function's name. */
bool symbol_table_any(const SymbolTable *table, bool (*test)(void *context, const char *name), void *context);

/* The set of the addresses of the functions whose names match. */
GHashTable *symbol_table_match(const SymbolTable *table, const GRegex *pattern);
