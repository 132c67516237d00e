/* A loaded module's own tables: its segments, symbols and relocations. */
#pragma once

#include <link.h>
#include <stdint.h>

typedef struct {
    const ElfW(Phdr) * headers;
    size_t count;
} Segments;

typedef struct {
    const ElfW(Rela) * entries;
    size_t size_bytes;
    size_t relative_count; /* so many at the start name no symbol; in a large library, nearly all */
} Relocations;

typedef struct {
    const ElfW(Sym) * symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    Relocations of_data;
    Relocations of_calls;
} DynamicTables;

Segments dynamic_segments(const struct link_map *module);
DynamicTables dynamic_tables(const struct link_map *module);
