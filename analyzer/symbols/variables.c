/* Picks the large objects out of a symbol table. */
#include "analyzer/symbols/variables.h"

#include "analyzer/base/amounts.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum { LEAST_BYTES = 64 << 10 };

/* The words of each variable in an answer. */
enum { WORD_SYMBOL, WORD_OFFSET, WORD_SIZE, WORD_COUNT };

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

/* The question's number is the size of a page. */
static bool find_variables(Lookup *lookup, Question question, GPtrArray *words)
{
    const ElfFile *file = binary_fullest_symbols(lookup->binary);
    uint64_t base = first_address(file) & ~(question.number - 1);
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
        if (!name || !*name)
            continue;
        g_ptr_array_add(words, g_strdup(name));
        lookup_add_number(words, symbol.st_value - base);
        lookup_add_number(words, symbol.st_size);
    }
    return elf_file_section(file, ".symtab", NULL);
}

const GArray *variables_of_module(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes)
{
    OpenModule *open = symbolizer_module(symbolizer, module);
    if (open->variables)
        return open->variables;
    GArray *variables = open->variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    const Answer *answer =
        open->lookup ? lookup_ask(open->lookup, (Question){ASK_VARIABLES, page_bytes, NULL}, find_variables)
                     : NULL;
    for (uint32_t at = 0; answer_word(answer, at + WORD_SYMBOL); at += WORD_COUNT) {
        Variable variable = {plain_name(symbolizer, answer_word(answer, at + WORD_SYMBOL)), open->path,
                             answer_number(answer, at + WORD_OFFSET), answer_number(answer, at + WORD_SIZE)};
        g_array_append_val(variables, variable);
    }
    g_array_sort(variables, compare_variables);
    guint kept = 0;
    for (guint i = 0; i < variables->len; i++) {
        Variable *all = &g_array_index(variables, Variable, 0);
        if (!kept || all[i].offset - all[kept - 1].offset >= all[kept - 1].size_bytes)
            all[kept++] = all[i];
    }
    return g_array_set_size(variables, kept);
}
