/* Looks for allocators by their functions, their messages and their frames. */
#include "analyzer/symbols/allocator_signs.h"

#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum { INNERMOST_FRAMES = 6, PLUMBING_FRAMES = 3, TELLING_RUST_CALLS = 3 };

static bool holds(const ElfFile *file, const SymbolTable *symbols, const Allocator *allocator,
                  bool is_stripped)
{
    if (allocator->bundler && symbol_table_defines(symbols, (const char *[]){allocator->bundler, NULL}))
        return false;
    if (symbol_table_defines(symbols, allocator->functions))
        return true;
    g_autofree char *message = g_strconcat(allocator->message[0], allocator->message[1], NULL);
    return is_stripped && elf_file_section_contains(file, ".rodata", message);
}

/* These names are mangled by some releases of rustc, and plain in others. */
static bool has_ending(void *ending, const char *name)
{
    return g_str_has_suffix(name, ending);
}

/* The linker drops std's __rdl_ functions if the program has an allocator of its own. LTO may inline all. */
static RustGlobalAllocator find_global(const ElfFile *file, const SymbolTable *symbols)
{
    if (symbol_table_any(symbols, has_ending, "__rdl_alloc") ||
        elf_file_section_contains(file, ".dynstr", "libstd-"))
        return GLOBAL_SYSTEM;
    return symbol_table_any(symbols, has_ending, "__rust_alloc") ||
                   symbol_table_any(symbols, has_ending, "__rg_alloc")
               ? GLOBAL_OTHER
               : GLOBAL_UNTOLD;
}

/*
 * Link-time optimisation copies the fast paths into the program, which then calls the slow ones itself. A
 * byte of another instruction can look like such a call. In Rust, where one is all but sure to be that, it
 * takes a few.
 */
static bool is_inlined(const Lookup *lookup, SymbolTable *symbols, const Allocator *allocator)
{
    g_autoptr(GRegex) slow_paths =
        g_regex_new(allocator->slow_path_pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GHashTable) targets = symbol_table_match(symbols, slow_paths);
    /* A build of jemalloc may have a prefix of its own choice. */
    g_autofree char *pattern = g_strjoin("|", allocator == ALLOCATOR_JEMALLOC ? "_(malloc|free)$" : "^$",
                                         allocator->name_pattern, allocator_standard_pattern, NULL);
    g_autoptr(GRegex) own_names = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) callers = machine_code_find_callers(lookup->code, targets);
    unsigned count = 0;
    for (guint i = 0; i < callers->len; i++) {
        const char *name = symbol_table_find(symbols, g_array_index(callers, uint64_t, i));
        count += name && !g_regex_match(own_names, name, 0, NULL);
    }
    return count >= (binary_language(lookup->binary) == LANGUAGE_RUST ? TELLING_RUST_CALLS : 1);
}

static const char *find_inlined(const Lookup *lookup)
{
    SymbolTable *symbols = symbol_table_new(binary_fullest_symbols(lookup->binary));
    const Allocator *allocator = allocators;
    while (allocator->name &&
           !(allocator->slow_path_pattern && symbol_table_defines(symbols, allocator->functions) &&
             is_inlined(lookup, symbols, allocator)))
        allocator++;
    symbol_table_free(symbols);
    return allocator->name;
}

/* The words of ASK_ALLOCATOR. */
enum { WORD_STRIPPED, WORD_GLOBAL, WORD_INLINED, WORD_FIRST_NAME };

static bool find_signs(Lookup *lookup, Question question G_GNUC_UNUSED, GPtrArray *words)
{
    const ElfFile *file = binary_file(lookup->binary);
    if (!file)
        return false;
    SymbolTable *symbols = symbol_table_new(file);
    bool is_stripped = !elf_file_section(file, ".symtab", NULL);
    lookup_add_number(words, is_stripped);
    lookup_add_number(words, binary_language(lookup->binary) == LANGUAGE_RUST ? find_global(file, symbols)
                                                                              : GLOBAL_SYSTEM);
    g_ptr_array_add(words, NULL);
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        if (allocator->functions[0] && holds(file, symbols, allocator, is_stripped))
            g_ptr_array_add(words, g_strdup(allocator->name));
    if (words->len > WORD_FIRST_NAME)
        words->pdata[WORD_INLINED] = g_strdup(find_inlined(lookup));
    symbol_table_free(symbols);
    return true;
}

AllocatorSigns allocator_signs_read(Symbolizer *symbolizer, const Module *module)
{
    if (!*module->path || module_origin(module) == ORIGIN_RUNTIME)
        return (AllocatorSigns){0};
    g_autoptr(Lookup) lookup =
        lookup_open(module, &symbolizer->options, symbolizer->problems, symbolizer->answers);
    AllocatorSigns signs = {.language = lookup_language(lookup)};
    const Answer *answer = lookup_ask(lookup, (Question){.topic = ASK_ALLOCATOR}, find_signs);
    signs.is_stripped = answer_number(answer, WORD_STRIPPED);
    signs.global = (RustGlobalAllocator)MIN(answer_number(answer, WORD_GLOBAL), GLOBAL_OTHER);
    signs.inlined =
        answer_word(answer, WORD_INLINED) ? allocator_find(answer_word(answer, WORD_INLINED)) : NULL;
    for (uint32_t i = WORD_FIRST_NAME; answer_word(answer, i); i++)
        signs.holds[allocator_find(answer_word(answer, i)) - allocators] = true;
    return signs;
}

static bool any_location(Symbolizer *symbolizer, StackId stack, int frame_count,
                         bool (*test)(const Location *))
{
    for (; frame_count-- && stack >= STACK_FIRST;
         stack = stack_table_stacks(symbolizer->stacks)[stack].parent) {
        const ResolvedFrame *frame =
            symbolizer_frame(symbolizer, stack_table_stacks(symbolizer->stacks)[stack].frame);
        for (uint32_t i = 0; i < frame->count; i++)
            if (test(&frame->locations[i]))
                return true;
    }
    return false;
}

static bool is_global_allocator(const Location *location)
{
    return location->language == LANGUAGE_RUST &&
           (strstr(location->function, "::GlobalAlloc>::") || strstr(location->function, "__rust_alloc") ||
            g_str_has_prefix(location->function, "alloc::alloc::"));
}

bool allocator_signs_is_inside_global(Symbolizer *symbolizer, StackId stack)
{
    return any_location(symbolizer, stack, INNERMOST_FRAMES, is_global_allocator);
}

static bool is_thread_plumbing(const Location *location)
{
    return strstr(location->function, "std::thread::") || strstr(location->function, "std::sys::thread");
}

static bool is_global_entry(const Location *location)
{
    return strstr(location->function, "__rust_alloc");
}

bool allocator_signs_may_be_global(Symbolizer *symbolizer, StackId stack)
{
    const StackTable *stacks = symbolizer->stacks;
    if (stack < STACK_FIRST)
        return false;
    Frame frame = stack_table_frames(stacks)[stack_table_stacks(stacks)[stack].frame];
    return stack_table_module(stacks, frame.module)->role == MODULE_PROGRAM &&
           (any_location(symbolizer, stack, 1, is_global_entry) ||
            !any_location(symbolizer, stack, PLUMBING_FRAMES, is_thread_plumbing));
}
