/* The rules on own code, libraries and wrappers. The lists of names are in known_code.c. */
#include "analyzer/symbols/ownership.h"

#include "analyzer/symbols/code_pattern.h"
#include "analyzer/symbols/known_code.h"

enum {
    MAX_WRAPPER_BYTES = 256, /* of machine code: room for a call, a retry and some accounting */
    MAX_WRAPPER_DEPTH = 4,
    MAX_HELPER_DEPTH = 2,
};

/* A program that the user built, or a library of theirs with lines. */
static bool is_user_code(const Symbolizer *symbolizer, const Module *module)
{
    Origin origin = module_origin(module);
    bool is_program = module->role == MODULE_PROGRAM;
    if (origin != ORIGIN_USER && !is_program)
        return false;
    /* What is wrong with the file is reported only if a frame needs it. */
    Problems *ignored = problems_new();
    Binary *binary = binary_open(module, &symbolizer->options, ignored);
    const ElfFile *file = binary_file(binary);
    bool is_users = file && (elf_file_has_dwarf(file) ||
                             (is_program && origin == ORIGIN_USER &&
                              (elf_file_section(file, ".symtab", NULL) || binary_has_debug_file(binary))));
    binary_close(binary);
    problems_free(ignored);
    return is_users;
}

bool ownership_run_has_user_code(Symbolizer *symbolizer)
{
    uint32_t count = stack_table_module_count(symbolizer->stacks);
    for (; !symbolizer->has_user_code && symbolizer->modules_searched < count;
         symbolizer->modules_searched++) {
        const Module *module = stack_table_module(symbolizer->stacks, symbolizer->modules_searched);
        symbolizer->has_user_code = *module->path && is_user_code(symbolizer, module);
    }
    return symbolizer->has_user_code;
}

CodeClass ownership_default_class(const Symbolizer *symbolizer, const OpenModule *open,
                                  const Location *location, bool has_library_file)
{
    const Module *module = stack_table_module(symbolizer->stacks, location->module);
    bool is_glibc = g_str_has_prefix(open->name, "libc.") || g_str_has_prefix(open->name, "libc-");
    if ((module->role == MODULE_ALLOCATOR && !is_glibc) || known_code_is_allocator(location->short_function))
        return CODE_ALLOCATOR;
    bool is_library =
        open->is_library || (location->file ? has_library_file : known_code_is_library_function(location));
    if (!symbolizer->options.no_default_wrappers && open->origin != ORIGIN_RUNTIME &&
        known_code_is_wrapper(location, location->file && !is_library && open->origin == ORIGIN_USER))
        return CODE_WRAPPER;
    return is_library ? CODE_LIBRARY : CODE_OWN;
}

/* The longest pattern decides, so that a narrow one can make an exception to a wide one. */
CodeClass ownership_apply_patterns(const Symbolizer *symbolizer, const Location *location, CodeClass class)
{
    const SymbolOptions *options = &symbolizer->options;
    const char *path = stack_table_module(symbolizer->stacks, location->module)->path;
    if (code_patterns_match(options->wrappers, location, path))
        return class == CODE_ALLOCATOR ? class : CODE_WRAPPER;
    size_t own = code_patterns_match(options->own, location, path);
    size_t not_own = code_patterns_match(options->not_own, location, path);
    if (not_own && not_own >= own)
        return class == CODE_OWN ? CODE_LIBRARY : class;
    if (!own || class == CODE_LIBRARY)
        return own ? CODE_OWN : class;
    /* To claim a folder or a library is not to ask for all of its calls to be charged to its wrapper. */
    Location function_only = {.function = location->function, .short_function = location->short_function};
    return code_patterns_match(options->own, &function_only, "") ? CODE_OWN : class;
}

static bool only_named_wrappers_call(Symbolizer *symbolizer, FrameId frame, int depth)
{
    Neighbours neighbours = call_graph_neighbours(&symbolizer->call_graph, symbolizer->stacks, frame);
    for (int i = 0; i < neighbours.caller_count; i++) {
        const ResolvedFrame *caller = symbolizer_frame(symbolizer, neighbours.callers[i]);
        if (caller->is_nameless
                ? depth == 0 || !only_named_wrappers_call(symbolizer, neighbours.callers[i], 0)
                : caller->locations->code_class != CODE_WRAPPER)
            return false;
    }
    return neighbours.caller_count > 0;
}

/*
 * A stripped wrapper would gather all of a program's calls in one row. It shows by its shape: it leads
 * straight to the allocator, and either named wrappers are its only callers, or it is small and has many.
 */
static bool is_wrapper(Symbolizer *symbolizer, FrameId id, int depth)
{
    const ResolvedFrame *resolved = symbolizer_frame(symbolizer, id);
    CodeClass class = resolved->locations->code_class;
    if (!resolved->is_nameless || class == CODE_ALLOCATOR || class == CODE_PROFILER)
        return class != CODE_OWN && class != CODE_LIBRARY;
    Frame frame = stack_table_frames(symbolizer->stacks)[id];
    const OpenModule *module = symbolizer_module(symbolizer, frame.module);
    const ElfFile *file = module->binary ? binary_file(module->binary) : NULL;
    if (!file || module->origin == ORIGIN_RUNTIME || depth > MAX_WRAPPER_DEPTH)
        return false;
    Neighbours neighbours = call_graph_neighbours(&symbolizer->call_graph, symbolizer->stacks, id);
    if (neighbours.callee_count && !is_wrapper(symbolizer, neighbours.callee, depth + 1))
        return false;
    if (only_named_wrappers_call(symbolizer, id, 1))
        return true;
    Extent function = elf_file_function(file, frame.file_address);
    if (!function.size_bytes || function.size_bytes > MAX_WRAPPER_BYTES)
        return false;
    /* The stacks so far may show only its first caller. The code shows every direct one. */
    return neighbours.caller_count == CALL_GRAPH_CALLERS ||
           machine_code_caller_count(symbolizer_machine_code(symbolizer, frame.module), function.start) >=
               CALL_GRAPH_CALLERS;
}

static bool is_rust_allocator(const ResolvedFrame *frame)
{
    for (uint32_t i = 0; i < frame->count; i++)
        if (frame->locations[i].code_class == CODE_ALLOCATOR ||
            strstr(frame->locations[i].function, "::GlobalAlloc>::"))
            return true;
    return false;
}

/* A function that only a GlobalAlloc calls is a part of it, whether or not it was inlined. */
static bool serves_rust_allocator(Symbolizer *symbolizer, FrameId frame, int depth)
{
    Neighbours neighbours = call_graph_neighbours(&symbolizer->call_graph, symbolizer->stacks, frame);
    for (int i = 0; i < neighbours.caller_count; i++) {
        const ResolvedFrame *caller = symbolizer_frame(symbolizer, neighbours.callers[i]);
        if (!is_rust_allocator(caller) &&
            (depth == MAX_HELPER_DEPTH ||
             !serves_rust_allocator(symbolizer, neighbours.callers[i], depth + 1)))
            return false;
    }
    return neighbours.caller_count > 0;
}

static void settle_rust_frame(Symbolizer *symbolizer, FrameId frame, const ResolvedFrame *resolved)
{
    for (uint32_t i = 0; i < resolved->count; i++) {
        Location *location = &resolved->locations[i];
        if (location->code_class == CODE_OWN && serves_rust_allocator(symbolizer, frame, 1))
            location->code_class = ownership_apply_patterns(symbolizer, location, CODE_WRAPPER);
    }
}

ResolvedFrame *ownership_settle_frame(Symbolizer *symbolizer, FrameId frame)
{
    ResolvedFrame *resolved = symbolizer_frame(symbolizer, frame);
    Location *location = resolved->locations;
    if (resolved->is_nameless && !symbolizer->options.no_default_wrappers &&
        (location->code_class == CODE_OWN || location->code_class == CODE_LIBRARY) &&
        is_wrapper(symbolizer, frame, 0))
        location->code_class = CODE_WRAPPER;
    else if (location->language == LANGUAGE_RUST && !symbolizer->options.no_default_wrappers)
        settle_rust_frame(symbolizer, frame, resolved);
    resolved->is_settled = true;
    return resolved;
}
