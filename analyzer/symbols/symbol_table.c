/* Looks up addresses in an ELF symbol table, which libdw would scan from end to end each time. */
#include "analyzer/symbols/symbol_table.h"

#include "analyzer/symbols/range_index.h"

#include <string.h>

struct SymbolTable {
    GArray *functions; /* Range, whose value is the name */
    bool is_sorted;
};

SymbolTable *symbol_table_new(const ElfFile *file)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->functions = range_index_new();
    GElf_Shdr header;
    Elf_Data *data = elf_file_symbols(file, &header);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || !symbol.st_size)
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name)
            range_index_add(table->functions, symbol.st_value, symbol.st_value + symbol.st_size, name);
    }
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    g_array_unref(table->functions);
    g_free(table);
}

/* Of aliases such as __strdup and strdup, or fopen64 and fopen, people know the plainest. */
static bool is_plainer(const char *name, const char *other)
{
    size_t underscores = strspn(name, "_"), other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores : strlen(name) < strlen(other);
}

const char *symbol_table_find(SymbolTable *table, uint64_t file_address)
{
    if (!table->is_sorted) {
        range_index_sort(table->functions);
        table->is_sorted = true;
    }
    const Range *found = range_index_find(table->functions, file_address);
    if (!found)
        return NULL;
    const char *name = found->value;
    const Range *first = &g_array_index(table->functions, Range, 0);
    for (const Range *alias = found; alias > first && alias[-1].start == found->start; alias--) {
        if (file_address < alias[-1].end && is_plainer(alias[-1].value, name))
            name = alias[-1].value;
    }
    return *name ? name : NULL;
}

bool symbol_table_defines(const SymbolTable *table, const char *const *names)
{
    for (guint i = 0; i < table->functions->len; i++) {
        const char *found = g_array_index(table->functions, Range, i).value;
        for (const char *const *name = names; *name; name++)
            if (*found == **name && g_str_has_prefix(found, *name) && strchr(".", found[strlen(*name)]))
                return true;
    }
    return false;
}

bool symbol_table_any(const SymbolTable *table, bool (*test)(void *context, const char *name), void *context)
{
    for (guint i = 0; table && i < table->functions->len; i++)
        if (test(context, g_array_index(table->functions, Range, i).value))
            return true;
    return false;
}

GHashTable *symbol_table_match(const SymbolTable *table, const GRegex *pattern)
{
    GHashTable *starts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < table->functions->len; i++) {
        const Range *function = &g_array_index(table->functions, Range, i);
        if (g_regex_match(pattern, function->value, 0, NULL))
            g_hash_table_add(starts, GSIZE_TO_POINTER(function->start));
    }
    return starts;
}
