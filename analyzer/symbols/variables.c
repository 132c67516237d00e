/* Picks the objects out of a symbol table, and names them when they are asked for. */
#include "analyzer/symbols/variables.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum { LARGE_BYTES = 64 << 10 };

/* The words of each variable in an answer. */
enum { WORD_SYMBOL, WORD_OFFSET, WORD_SIZE, WORD_COUNT };

/* Sorts the thread-local ones after the others. */
#define THREAD_LOCAL_BASE ((uint64_t)1 << 62)

typedef struct {
    uint64_t offset;
    uint64_t size_bytes;
    uint32_t names; /* the section with its name */
    uint32_t name;
    uint32_t name_bytes;
} DataSymbol;

/* Of aliases, the shortest name comes first. */
static int compare_symbols(const void *first, const void *second)
{
    const DataSymbol *a = first;
    const DataSymbol *b = second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->name_bytes, b->name_bytes);
}

static void add_symbols(GArray *symbols, const ElfFile *file, uint64_t base, uint64_t least_bytes)
{
    GElf_Shdr header;
    Elf_Data *data = elf_file_symbols(file, &header);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_data = (type == STT_OBJECT || type == STT_TLS) && symbol.st_shndx != SHN_UNDEF &&
                       symbol.st_size >= least_bytes;
        const char *name = is_data ? elf_strptr(file->elf, header.sh_link, symbol.st_name) : NULL;
        if (name && *name)
            g_array_append_val(
                symbols,
                ((DataSymbol){type == STT_TLS ? symbol.st_value + THREAD_LOCAL_BASE : symbol.st_value - base,
                              symbol.st_size, header.sh_link, symbol.st_name, (uint32_t)strlen(name)}));
    }
}

/* DataSymbol, rising and disjoint. `file` may be NULL. */
static GArray *read_symbols(const ElfFile *file, uint64_t page_bytes, uint64_t least_bytes)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(DataSymbol));
    if (file)
        add_symbols(symbols, file, elf_file_first_address(file) & ~(page_bytes - 1), least_bytes);
    g_array_sort(symbols, compare_symbols);
    guint kept = 0;
    for (guint i = 0; i < symbols->len; i++) {
        DataSymbol *all = &g_array_index(symbols, DataSymbol, 0);
        if (!kept || all[i].offset - all[kept - 1].offset >= all[kept - 1].size_bytes)
            all[kept++] = all[i];
    }
    return g_array_set_size(symbols, kept);
}

/* GCC numbers a function's static variables, as in "table.0". Rust's macros hide theirs inside functions. */
static const char *plain_name(Symbolizer *symbolizer, const char *symbol, bool is_thread_local)
{
    g_autofree char *mangled = g_strdup(symbol);
    char *dot = strrchr(mangled, '.');
    if (dot && dot > mangled && g_ascii_isdigit(dot[1]))
        *dot = '\0';
    g_autofree char *name = g_strdup(function_name_parse(mangled, symbolizer->strings).brief);
    char *hidden = strstr(name, is_thread_local ? "::{" : "::deref::__stability");
    if (hidden)
        *hidden = '\0';
    return intern_as_utf8(symbolizer->strings, name);
}

/* The question's number is the size of a page. */
static bool find_variables(Lookup *lookup, Question question, GPtrArray *words)
{
    const ElfFile *file = binary_fullest_symbols(lookup->binary);
    g_autoptr(GArray) symbols = read_symbols(file, question.number, LARGE_BYTES);
    for (guint i = 0; i < symbols->len && g_array_index(symbols, DataSymbol, i).offset < THREAD_LOCAL_BASE;
         i++) {
        const DataSymbol *symbol = &g_array_index(symbols, DataSymbol, i);
        g_ptr_array_add(words, g_strdup(elf_strptr(file->elf, symbol->names, symbol->name)));
        lookup_add_number(words, symbol->offset);
        lookup_add_number(words, symbol->size_bytes);
    }
    return elf_file_section(file, ".symtab", NULL);
}

const GArray *variables_of_module(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes)
{
    OpenModule *open = symbolizer_module(symbolizer, module);
    if (open->variables)
        return open->variables;
    open->variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    const Answer *answer =
        open->lookup ? lookup_ask(open->lookup, (Question){ASK_VARIABLES, page_bytes, NULL}, find_variables)
                     : NULL;
    Variable last = {0};
    for (uint32_t at = 0; answer_word(answer, at + WORD_SYMBOL); at += WORD_COUNT) {
        Variable variable = {plain_name(symbolizer, answer_word(answer, at + WORD_SYMBOL), false), open->path,
                             answer_number(answer, at + WORD_OFFSET), answer_number(answer, at + WORD_SIZE)};
        /* A log may have saved anything. */
        if (variable.offset < last.offset || variable.offset - last.offset < last.size_bytes)
            continue;
        last = variable;
        g_array_append_val(open->variables, variable);
    }
    return open->variables;
}

Variable variables_find(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes, uint64_t offset,
                        bool is_thread_local)
{
    OpenModule *open = symbolizer_module(symbolizer, module);
    const ElfFile *file = open->lookup ? binary_fullest_symbols(open->lookup->binary) : NULL;
    const GArray *symbols = open->data_symbols = open->data_symbols ?: read_symbols(file, page_bytes, 1);
    offset += is_thread_local ? THREAD_LOCAL_BASE : 0;
    size_t low = FIRST_INDEX(symbols->len, g_array_index(symbols, DataSymbol, at).offset > offset);
    const DataSymbol *symbol = low ? &g_array_index(symbols, DataSymbol, low - 1) : NULL;
    if (!file || !symbol || offset - symbol->offset >= symbol->size_bytes)
        return (Variable){0};
    return (Variable){
        plain_name(symbolizer, elf_strptr(file->elf, symbol->names, symbol->name) ?: "", is_thread_local),
        open->path, symbol->offset % THREAD_LOCAL_BASE, symbol->size_bytes};
}
