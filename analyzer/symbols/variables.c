/* Picks the large objects out of a symbol table. */
#include "analyzer/symbols/variables.h"

#include "analyzer/base/amounts.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum { LEAST_BYTES = 64 << 10 };

static uint64_t first_address(const ElfFile *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr;
    return 0;
}

/* GCC numbers a function's static variables, as in "table.0". */
static const char *plain_name(Symbolizer *symbolizer, const char *symbol)
{
    g_autofree char *name = g_strdup(symbol);
    char *dot = strrchr(name, '.');
    if (dot && dot > name && g_ascii_isdigit(dot[1]))
        *dot = '\0';
    return function_name_parse(name, symbolizer->strings).brief;
}

/* Of aliases, the shortest name comes first. */
static int compare_variables(const void *first, const void *second)
{
    const Variable *a = first;
    const Variable *b = second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(strlen(a->name), strlen(b->name));
}

static void add_variables(Symbolizer *symbolizer, OpenModule *open, const ElfFile *file, uint64_t page_bytes)
{
    uint64_t base = first_address(file) & ~(page_bytes - 1);
    GElf_Shdr header;
    Elf_Scn *section =
        elf_file_section(file, ".symtab", &header) ?: elf_file_section(file, ".dynsym", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size < LEAST_BYTES)
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name && *name)
            g_array_append_val(open->variables, ((Variable){plain_name(symbolizer, name), open->path,
                                                            symbol.st_value - base, symbol.st_size}));
    }
}

const GArray *variables_of_module(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes)
{
    OpenModule *open = symbolizer_module(symbolizer, module);
    if (open->variables)
        return open->variables;
    GArray *variables = open->variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    const ElfFile *file = open->binary ? binary_fullest_symbols(open->binary) : NULL;
    if (file)
        add_variables(symbolizer, open, file, page_bytes);
    g_array_sort(variables, compare_variables);
    guint kept = 0;
    for (guint i = 0; i < variables->len; i++) {
        Variable *all = &g_array_index(variables, Variable, 0);
        if (!kept || all[i].offset - all[kept - 1].offset >= all[kept - 1].size_bytes)
            all[kept++] = all[i];
    }
    return g_array_set_size(variables, kept);
}
