/* Finds symbols in the loaded modules. */
#include "preload/sys/lookup.h"

#include "preload/sys/dynamic.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

enum { VERSION_HIDDEN = 0x8000 };

typedef struct {
    const char *name;
    void *address;
    const struct link_map *owner;
} Definition;

static Definition remembered[LOOKUP_MAX_REMEMBERED];
static size_t remembered_count;

static bool defines(const DynamicTables *tables, uint32_t index, const char *name)
{
    return tables->symbols[index].st_shndx != SHN_UNDEF &&
           !(tables->versions && tables->versions[index] & VERSION_HIDDEN) &&
           strcmp(tables->names + tables->symbols[index].st_name, name) == 0;
}

static const uint32_t *gnu_buckets(const DynamicTables *tables)
{
    return tables->gnu_hash + 4 + tables->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
}

static uint32_t search_gnu(const DynamicTables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = tables->gnu_hash[0];
    uint32_t first_index = tables->gnu_hash[1];
    const uint32_t *buckets = gnu_buckets(tables);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_index];
        if ((link ^ hash) <= 1 && defines(tables, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static uint32_t search_sysv(const DynamicTables *tables, const char *name)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name))
        index = buckets[bucket_count + index];
    return index;
}

const ElfW(Sym) * lookup_symbol(const struct link_map *module, const char *name)
{
    DynamicTables tables = dynamic_tables(module);
    if (!tables.symbols || !tables.names || (!tables.gnu_hash && !tables.sysv_hash))
        return NULL;
    uint32_t index = tables.gnu_hash ? search_gnu(&tables, name) : search_sysv(&tables, name);
    return index ? &tables.symbols[index] : NULL;
}

void *lookup_in(const struct link_map *module, const char *name)
{
    const ElfW(Sym) *symbol = lookup_symbol(module, name);
    if (!symbol)
        return NULL;
    uintptr_t address = module->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return (void *)address;
}

const struct link_map *lookup_module(const void *address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static void *search_modules(const struct link_map *first, const struct link_map *stop, const char *name,
                            const struct link_map **owner)
{
    for (const struct link_map *module = first; module && module != stop; module = module->l_next) {
        void *address = lookup_in(module, name);
        if (address && owner)
            *owner = module;
        if (address)
            return address;
    }
    return NULL;
}

static const struct link_map *own_module(void)
{
    return lookup_module((const void *)own_module);
}

const struct link_map *lookup_first_module(void)
{
    const struct link_map *module = own_module();
    while (module->l_prev)
        module = module->l_prev;
    return module;
}

bool lookup_is_late(void)
{
    static enum { UNKNOWN, EARLY, LATE } arrival;
    if (arrival == UNKNOWN)
        arrival =
            search_modules(lookup_first_module(), own_module(), "gnu_get_libc_version", NULL) ? LATE : EARLY;
    return arrival == LATE;
}

void *lookup_next(const char *name, const struct link_map **owner)
{
    for (const Definition *known = remembered; known < remembered + remembered_count; known++) {
        if (strcmp(known->name, name) != 0)
            continue;
        if (owner)
            *owner = known->owner;
        return known->address;
    }
    /* Had we come with the program, we would stand just after it. */
    void *address = lookup_is_late()
                        ? search_modules(lookup_first_module()->l_next, own_module(), name, owner)
                        : search_modules(own_module()->l_next, NULL, name, owner);
    return address ? address : search_modules(lookup_first_module(), own_module(), name, owner);
}

void *lookup_earlier(const char *name)
{
    const struct link_map *program = lookup_first_module();
    return search_modules(program, lookup_is_late() ? program->l_next : own_module(), name, NULL);
}

void *lookup_in_use(const struct link_map *module, const char *name)
{
    const struct link_map *owner = NULL;
    void *address = lookup_symbol(module, name) ? lookup_next(name, &owner) : NULL;
    return owner == module && !lookup_earlier(name) ? address : NULL;
}

void *lookup_remember(const char *name, const struct link_map **owner)
{
    if (remembered_count == LOOKUP_MAX_REMEMBERED)
        return NULL;
    Definition found = {.name = name};
    found.address = lookup_next(name, &found.owner);
    remembered[remembered_count++] = found;
    *owner = found.owner;
    return found.address;
}

/* Only the hash tables tell how many symbols there are. */
static uint32_t count_symbols(const DynamicTables *tables)
{
    if (!tables->gnu_hash)
        return tables->sysv_hash[1];
    uint32_t bucket_count = tables->gnu_hash[0];
    const uint32_t *buckets = gnu_buckets(tables);
    uint32_t last = 0;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (!(buckets[bucket_count + last - tables->gnu_hash[1]] & 1))
        last++;
    return last + 1;
}

bool lookup_imports(const struct link_map *module, const char *name)
{
    DynamicTables tables = dynamic_tables(module);
    if (!tables.symbols || !tables.names || (!tables.gnu_hash && !tables.sysv_hash))
        return false;
    /* Either table's second word will do: the imports come before the symbols that GNU's table holds. */
    uint32_t count = (tables.gnu_hash ? tables.gnu_hash : tables.sysv_hash)[1];
    for (const ElfW(Sym) *symbol = tables.symbols; symbol < tables.symbols + count; symbol++)
        if (symbol->st_shndx == SHN_UNDEF && tables.names[symbol->st_name] == *name &&
            strcmp(tables.names + symbol->st_name, name) == 0)
            return true;
    return false;
}

void lookup_each_own_function(void (*visit)(const char *name, void *function))
{
    const struct link_map *module = own_module();
    DynamicTables tables = dynamic_tables(module);
    const ElfW(Sym) *end = tables.symbols + count_symbols(&tables);
    for (const ElfW(Sym) *symbol = tables.symbols; symbol < end; symbol++)
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            visit(tables.names + symbol->st_name, (void *)(module->l_addr + symbol->st_value));
}

void lookup_each_reference(const struct link_map *module, ReferenceKinds kinds,
                           void (*visit)(const Reference *reference, void *context), void *context)
{
    DynamicTables tables = dynamic_tables(module);
    const Relocations lists[] = {tables.of_data, tables.of_calls};
    for (size_t list = 0; list < 2; list++) {
        size_t count = lists[list].entries ? lists[list].size_bytes / sizeof(ElfW(Rela)) : 0;
        for (size_t i = lists[list].relative_count; i < count; i++) {
            const ElfW(Rela) *relocation = &lists[list].entries[i];
            const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(relocation->r_info)];
            uintptr_t slot = module->l_addr + relocation->r_offset;
            if (symbol != tables.symbols && slot % sizeof(void *) == 0 &&
                kinds & (symbol->st_shndx == SHN_UNDEF ? REFERENCES_TO_IMPORTS : REFERENCES_TO_OWN))
                visit(&(Reference){module, tables.names + symbol->st_name, (void **)slot, list == 1},
                      context);
        }
    }
}

bool lookup_is_unbound(const Reference *reference)
{
    return reference->is_call && lookup_module(*reference->slot) == reference->module;
}
