/* A loaded module's own tables. */
#include "preload/sys/dynamic.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

Segments dynamic_segments(const struct link_map *module)
{
    /* The loader reports a program with gaps one segment at a time, so its start may be no ELF header. */
    if (!module->l_prev)
        return (Segments){(const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    struct dl_find_object found;
    if (_dl_find_object(module->l_ld, &found) != 0)
        return (Segments){0};
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > 4096)
        return (Segments){0};
    return (Segments){(const ElfW(Phdr) *)((uintptr_t)header + header->e_phoff), header->e_phnum};
}

static uintptr_t distance(uintptr_t one, uintptr_t other)
{
    return one > other ? one - other : other - one;
}

/*
 * The loader adds the bias to these entries in place, unless the section is read-only, as the vDSO's is.
 * Their size does not tell which: gVisor's vDSO is linked above its load address. But the table lies near the
 * section.
 */
static const void *table_address(const struct link_map *module, uintptr_t value)
{
    uintptr_t section = (uintptr_t)module->l_ld;
    uintptr_t biased = value + module->l_addr;
    return (const void *)(distance(biased, section) < distance(value, section) ? biased : value);
}

DynamicTables dynamic_tables(const struct link_map *module)
{
    DynamicTables tables = {0};
    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        const void *table = table_address(module, value);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
        else if (entry->d_tag == DT_RELA)
            tables.of_data.entries = table;
        else if (entry->d_tag == DT_RELASZ)
            tables.of_data.size_bytes = value;
        else if (entry->d_tag == DT_RELACOUNT)
            tables.of_data.relative_count = value;
        else if (entry->d_tag == DT_JMPREL)
            tables.of_calls.entries = table;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables.of_calls.size_bytes = value;
    }
    return tables;
}
