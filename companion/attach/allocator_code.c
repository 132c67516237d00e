/*
 * Tells an allocator's functions by their names. Tail calls can leave only a static function on the stack,
 * whose name could be anyone's, so its source file and its neighbours count too.
 */
#include "companion/attach/allocator_code.h"

#include "analyzer/base/allocator.h"
#include "analyzer/base/amounts.h"
#include "analyzer/symbols/file_search.h"

#include <string.h>

typedef struct {
    CodeRange code;
    bool is_local;
    bool is_named; /* by itself or by its file */
} Function;

/* A build in which fewer functions have the allocator's prefix has left it off its insides. */
enum { LEAST_PREFIXED_FUNCTIONS = 50 };

static GRegex *compile_own_names(void)
{
    g_autoptr(GString) pattern = g_string_new("^$");
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        if (allocator->name_pattern)
            g_string_append_printf(pattern, "|%s", allocator->name_pattern);
    return g_regex_new(pattern->str, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

/* Sets the address of malloc, if the allocator is known. */
static GArray *list_functions(const ElfFile *file, uint64_t *malloc_address)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(Function));
    g_autoptr(GRegex) own_names = compile_own_names();
    g_autoptr(GRegex) standard_names =
        g_regex_new(allocator_standard_pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".symtab", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    unsigned prefixed_count = 0;
    bool is_in_its_file = false;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "";
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            is_in_its_file = g_str_has_prefix(name, "jemalloc") || g_str_has_prefix(name, "tcmalloc");
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        bool is_prefixed = g_regex_match(own_names, name, 0, NULL);
        Function function = {{symbol.st_value, symbol.st_value + symbol.st_size},
                             is_local,
                             (is_local && is_in_its_file) || is_prefixed ||
                                 g_regex_match(standard_names, name, 0, NULL)};
        g_array_append_val(functions, function);
        prefixed_count += is_prefixed;
        *malloc_address = !is_local && g_str_equal(name, "malloc") ? symbol.st_value : *malloc_address;
    }
    *malloc_address = prefixed_count >= LEAST_PREFIXED_FUNCTIONS ? *malloc_address : 0;
    return functions;
}

static int compare_starts(const void *first, const void *second)
{
    return COMPARE(((const Function *)first)->code.start, ((const Function *)second)->code.start);
}

bool allocator_code_find(const LiveModule *program, const char *file_path, GArray *ranges)
{
    g_autoptr(ElfFile) file = elf_file_open(file_path);
    if (!file)
        return false;
    SearchFailure failure = {0};
    g_autoptr(ElfFile) debug_file =
        elf_file_section(file, ".symtab", NULL)
            ? NULL
            : file_search_debug(&(SymbolOptions){0}, program->path, file->build_id, file, &failure);
    g_free(failure.other_build);
    uint64_t malloc_address = 0;
    g_autoptr(GArray) functions = list_functions(debug_file ?: file, &malloc_address);
    uint64_t bias = live_module_symbol(program, "malloc") - malloc_address;
    g_array_sort(functions, compare_starts);
    bool follows_named = false; /* with nothing but local functions between */
    for (guint i = 0; malloc_address && i < functions->len; i++) {
        const Function *function = &g_array_index(functions, Function, i);
        CodeRange code = {bias + function->code.start, bias + function->code.end};
        if (function->is_named && follows_named)
            g_array_index(ranges, CodeRange, ranges->len - 1).end = code.end;
        else if (function->is_named)
            g_array_append_val(ranges, code);
        follows_named = function->is_named || (follows_named && function->is_local);
    }
    return malloc_address != 0;
}
