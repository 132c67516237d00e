/* Looks for allocators by their functions, their messages and their frames. */
#include "analyzer/symbols/allocator_signs.h"

#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum { INNERMOST_FRAMES = 6, PLUMBING_FRAMES = 3 };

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

/* The words of ASK_ALLOCATOR. */
enum { WORD_STRIPPED, WORD_GLOBAL, WORD_FIRST_NAME };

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
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        if (allocator->functions[0] && holds(file, symbols, allocator, is_stripped))
            g_ptr_array_add(words, g_strdup(allocator->name));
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

bool allocator_signs_may_be_global(Symbolizer *symbolizer, StackId stack)
{
    const StackTable *stacks = symbolizer->stacks;
    if (stack < STACK_FIRST)
        return false;
    Frame frame = stack_table_frames(stacks)[stack_table_stacks(stacks)[stack].frame];
    return stack_table_module(stacks, frame.module)->role == MODULE_PROGRAM &&
           !any_location(symbolizer, stack, PLUMBING_FRAMES, is_thread_plumbing);
}
