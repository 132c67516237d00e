/* Joins symbols, debug information and the rules on whose code is whose, and caches the answers. */
#include "analyzer/symbols/symbolizer.h"

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/call_graph.h"
#include "analyzer/symbols/code_pattern.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/known_code.h"
#include "analyzer/symbols/library_call.h"
#include "analyzer/symbols/source_files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_WRAPPER_BYTES = 256, /* of machine code: room for a call, a retry and some accounting */
    MAX_WRAPPER_DEPTH = 4,
};

typedef struct {
    Location *locations; /* NULL until described */
    uint32_t count;
    bool is_nameless;
    bool is_settled; /* a nameless frame's class also depends on its neighbours */
} ResolvedFrame;

typedef struct {
    Binary *binary; /* NULL for code that has no file */
    const char *name;
    Origin origin;
    bool is_open;
    bool is_library;
    bool wants_lines;
    bool has_newer_source;
} OpenModule;

typedef struct {
    const char *directory; /* as the debug information has it */
    const char *path;
    bool is_library;
} SourcePath;

struct Symbolizer {
    const StackTable *stacks;
    SymbolOptions options;
    GArray *frames;  /* ResolvedFrame, by FrameId */
    GArray *modules; /* OpenModule, by ModuleId */
    GStringChunk *strings;
    GHashTable *names; /* the address of a symbol's text to FunctionName */
    GHashTable *paths; /* the address of a file's name in debug information to SourcePath */
    GArray *source_frames;
    SourceFiles *sources;
    Problems *problems;
    CallGraph call_graph;
    ModuleId modules_searched; /* for the user's code */
    bool has_user_code;
    bool has_linked_allocator;
};

static void resolved_frame_clear(void *frame)
{
    g_free(((ResolvedFrame *)frame)->locations);
}

static void open_module_clear(void *module)
{
    binary_close(((OpenModule *)module)->binary);
}

Symbolizer *symbolizer_new(const StackTable *stacks, const SymbolOptions *options)
{
    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    symbolizer->stacks = stacks;
    symbolizer->strings = g_string_chunk_new(1 << 16);
    SymbolOptions given = options ? *options : (SymbolOptions){0};
    symbolizer->options = (SymbolOptions){
        .sysroot = given.sysroot ? g_string_chunk_insert(symbolizer->strings, given.sysroot) : NULL,
        .debug_dirs = g_strdupv(given.debug_dirs),
        .source_maps = g_strdupv(given.source_maps),
        .own = code_patterns_parse(given.own),
        .not_own = code_patterns_parse(given.not_own),
        .wrappers = code_patterns_parse(given.wrappers),
        .no_default_wrappers = given.no_default_wrappers,
    };
    symbolizer->frames = g_array_new(FALSE, TRUE, sizeof(ResolvedFrame));
    g_array_set_clear_func(symbolizer->frames, resolved_frame_clear);
    symbolizer->modules = g_array_new(FALSE, TRUE, sizeof(OpenModule));
    g_array_set_clear_func(symbolizer->modules, open_module_clear);
    symbolizer->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    symbolizer->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    symbolizer->source_frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
    symbolizer->sources = source_files_new(&symbolizer->options);
    symbolizer->problems = problems_new();
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_array_unref(symbolizer->frames);
    g_array_unref(symbolizer->modules);
    g_hash_table_unref(symbolizer->names);
    g_hash_table_unref(symbolizer->paths);
    g_array_unref(symbolizer->source_frames);
    source_files_free(symbolizer->sources);
    problems_free(symbolizer->problems);
    call_graph_clear(&symbolizer->call_graph);
    g_strfreev(symbolizer->options.debug_dirs);
    g_strfreev(symbolizer->options.source_maps);
    g_strfreev(symbolizer->options.own);
    g_strfreev(symbolizer->options.not_own);
    g_strfreev(symbolizer->options.wrappers);
    g_string_chunk_free(symbolizer->strings);
    g_free(symbolizer);
}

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

static bool run_has_user_code(Symbolizer *symbolizer)
{
    uint32_t count = stack_table_module_count(symbolizer->stacks);
    for (; !symbolizer->has_user_code && symbolizer->modules_searched < count;
         symbolizer->modules_searched++) {
        const Module *module = stack_table_module(symbolizer->stacks, symbolizer->modules_searched);
        symbolizer->has_user_code = *module->path && is_user_code(symbolizer, module);
    }
    return symbolizer->has_user_code;
}

static OpenModule *open_module(Symbolizer *symbolizer, ModuleId id)
{
    if (id >= symbolizer->modules->len)
        g_array_set_size(symbolizer->modules, stack_table_module_count(symbolizer->stacks));
    OpenModule *open = &g_array_index(symbolizer->modules, OpenModule, id);
    if (open->is_open)
        return open;
    const Module *module = stack_table_module(symbolizer->stacks, id);
    g_autofree char *name = *module->path ? g_path_get_basename(module->path) : g_strdup("[generated]");
    open->is_open = true;
    open->name = intern_as_utf8(symbolizer->strings, name);
    open->origin = module_origin(module);
    /* When an installed program is what is being profiled, its libraries are as much its code as it is. */
    open->is_library =
        !*module->path || open->origin == ORIGIN_RUNTIME ||
        (open->origin == ORIGIN_INSTALLED && module->role != MODULE_PROGRAM && run_has_user_code(symbolizer));
    if (*module->path && module->role != MODULE_PROFILER)
        open->binary = binary_open(module, &symbolizer->options, symbolizer->problems);
    /* Unpacking libc's debug information alone takes longer than a whole report on a small program. */
    Location whole = {.function = "", .short_function = ""};
    open->wants_lines = !open->is_library ||
                        code_patterns_match(symbolizer->options.own, &whole, module->path) ||
                        (open->origin == ORIGIN_INSTALLED && *symbolizer->options.own);
    return open;
}

static const FunctionName *function_name(Symbolizer *symbolizer, const char *symbol)
{
    FunctionName *name = g_hash_table_lookup(symbolizer->names, symbol);
    if (!name) {
        name = g_new(FunctionName, 1);
        *name = function_name_parse(symbol, symbolizer->strings);
        g_hash_table_insert(symbolizer->names, (void *)symbol, name);
    }
    return name;
}

static void check_source_age(Symbolizer *symbolizer, OpenModule *module, const char *path)
{
    const ElfFile *file = binary_file(module->binary);
    struct stat status;
    /* Copies and package builds have times that say nothing about edits. */
    if (module->has_newer_source || module->origin != ORIGIN_USER || !file || file->modified_unix_s <= 1 ||
        stat(path, &status) != 0 || status.st_mtime <= file->modified_unix_s)
        return;
    module->has_newer_source = true;
    problems_add(symbolizer->problems, PROBLEM_NEWER_SOURCE,
                 "%s is newer than %s, so the source text shown may not be the line that ran. Rebuild and "
                 "record again.",
                 path, file->path);
}

static const SourcePath *source_path(Symbolizer *symbolizer, OpenModule *module, const SourceUnit *unit,
                                     const char *file)
{
    SourcePath *source = g_hash_table_lookup(symbolizer->paths, file);
    if (source && source->directory == unit->directory)
        return source;
    g_autofree char *built = source_path_normalise(unit->directory, file);
    g_autofree char *mapped = source_files_map(symbolizer->sources, built);
    source = g_new(SourcePath, 1);
    *source = (SourcePath){unit->directory, intern_as_utf8(symbolizer->strings, mapped),
                           known_code_is_library_file(built)};
    g_hash_table_insert(symbolizer->paths, (void *)file, source);
    if (!source->is_library && strcmp(built, mapped) == 0 && !symbolizer->options.sysroot)
        check_source_age(symbolizer, module, mapped);
    return source;
}

static CodeClass default_class(const Symbolizer *symbolizer, const OpenModule *open, const Location *location,
                               bool has_library_file)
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
static CodeClass apply_patterns(const Symbolizer *symbolizer, const Location *location, CodeClass class)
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

/* Lambdas, static functions and all of Rust's line tables have bare names; the symbol has the whole one. */
static const FunctionName *best_name(Symbolizer *symbolizer, OpenModule *module, const char *debug_name,
                                     Language language, uint64_t file_address)
{
    const FunctionName *name = debug_name && *debug_name ? function_name(symbolizer, debug_name) : NULL;
    if (!module->binary || (name && (name->language != LANGUAGE_UNKNOWN || language == LANGUAGE_C)))
        return name;
    const char *symbol = binary_symbol(module->binary, file_address);
    const FunctionName *whole = symbol ? function_name(symbolizer, symbol) : NULL;
    return whole && (!name || whole->language != LANGUAGE_UNKNOWN) ? whole : name;
}

/* Returns false if the location has no name. `unit` is NULL if there is no debug information. */
static bool describe_location(Symbolizer *symbolizer, Frame frame, const SourceUnit *unit, SourceFrame source,
                              Location *location)
{
    OpenModule *module = open_module(symbolizer, frame.module);
    location->module = frame.module;
    location->language = unit ? unit->language : LANGUAGE_UNKNOWN;
    const FunctionName *name = NULL;
    if (!location->is_inlined)
        name = best_name(symbolizer, module, source.name, location->language, frame.file_address);
    else if (source.name && *source.name)
        name = function_name(symbolizer, source.name);
    if (name) {
        location->function = name->full;
        location->short_function = name->brief;
    } else {
        g_autofree char *text = g_strdup_printf("%s+0x%" PRIx64, module->name, frame.file_address);
        location->function = location->short_function = intern_as_utf8(symbolizer->strings, text);
    }
    if (name && name->language != LANGUAGE_UNKNOWN)
        location->language = name->language;
    else if (location->language == LANGUAGE_UNKNOWN && module->binary)
        location->language = binary_language(module->binary);

    const SourcePath *path = unit && source.file ? source_path(symbolizer, module, unit, source.file) : NULL;
    /* Without inline frames, a header's line would hide the user's function that it was inlined into. */
    if (path && !(unit->missing_dwo && path->is_library)) {
        location->file = path->path;
        location->line = source.line;
    }
    location->code_class = stack_table_module(symbolizer->stacks, frame.module)->role == MODULE_PROFILER
                               ? CODE_PROFILER
                               : default_class(symbolizer, module, location, path && path->is_library);
    return name != NULL;
}

static void describe_frame(Symbolizer *symbolizer, Frame frame, ResolvedFrame *resolved)
{
    OpenModule *module = open_module(symbolizer, frame.module);
    GArray *sources = symbolizer->source_frames;
    const SourceUnit *unit = module->binary && module->wants_lines
                                 ? binary_source_frames(module->binary, frame.file_address, sources)
                                 : NULL;
    resolved->count = unit ? sources->len : 1;
    resolved->locations = g_new0(Location, resolved->count);
    CodeClass outer = CODE_OWN;
    for (uint32_t i = resolved->count; i-- > 0;) {
        Location *location = &resolved->locations[i];
        location->is_inlined = i + 1 < resolved->count;
        SourceFrame source = unit ? g_array_index(sources, SourceFrame, i) : (SourceFrame){0};
        resolved->is_nameless = !describe_location(symbolizer, frame, unit, source, location) && !unit;
        /* What is inlined into a wrapper is part of it, as a GlobalAlloc is of __rust_alloc. */
        if (outer == CODE_WRAPPER || outer == CODE_ALLOCATOR)
            location->code_class = location->code_class == CODE_ALLOCATOR ? CODE_ALLOCATOR : outer;
        if (location->code_class != CODE_PROFILER)
            location->code_class = apply_patterns(symbolizer, location, location->code_class);
        outer = location->code_class;
    }
    const Location *innermost = resolved->locations;
    if (!unit && !resolved->is_nameless && innermost->code_class == CODE_OWN && module->wants_lines)
        binary_note_missing_line(module->binary, innermost->short_function, innermost->language);
}

static ResolvedFrame *described_frame(Symbolizer *symbolizer, FrameId frame)
{
    if (symbolizer->frames->len < stack_table_frame_count(symbolizer->stacks))
        g_array_set_size(symbolizer->frames, stack_table_frame_count(symbolizer->stacks));
    ResolvedFrame *resolved = &g_array_index(symbolizer->frames, ResolvedFrame, frame);
    if (!resolved->locations)
        describe_frame(symbolizer, stack_table_frames(symbolizer->stacks)[frame], resolved);
    return resolved;
}

static bool only_named_wrappers_call(Symbolizer *symbolizer, FrameId frame, int depth)
{
    Neighbours neighbours = call_graph_neighbours(&symbolizer->call_graph, symbolizer->stacks, frame);
    for (int i = 0; i < neighbours.caller_count; i++) {
        const ResolvedFrame *caller = described_frame(symbolizer, neighbours.callers[i]);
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
    const ResolvedFrame *resolved = described_frame(symbolizer, id);
    CodeClass class = resolved->locations->code_class;
    if (!resolved->is_nameless || class == CODE_ALLOCATOR || class == CODE_PROFILER)
        return class != CODE_OWN && class != CODE_LIBRARY;
    Frame frame = stack_table_frames(symbolizer->stacks)[id];
    const OpenModule *module = open_module(symbolizer, frame.module);
    const ElfFile *file = module->binary ? binary_file(module->binary) : NULL;
    if (!file || module->origin == ORIGIN_RUNTIME || depth > MAX_WRAPPER_DEPTH)
        return false;
    Neighbours neighbours = call_graph_neighbours(&symbolizer->call_graph, symbolizer->stacks, id);
    if (neighbours.callee_count && !is_wrapper(symbolizer, neighbours.callee, depth + 1))
        return false;
    if (only_named_wrappers_call(symbolizer, id, 1))
        return true;
    if (neighbours.caller_count < CALL_GRAPH_CALLERS)
        return false;
    uint64_t bytes = elf_file_function_bytes(file, frame.file_address);
    return bytes && bytes <= MAX_WRAPPER_BYTES;
}

static ResolvedFrame *settle_frame(Symbolizer *symbolizer, FrameId frame)
{
    ResolvedFrame *resolved = described_frame(symbolizer, frame);
    Location *location = resolved->locations;
    if (resolved->is_nameless && !symbolizer->options.no_default_wrappers &&
        (location->code_class == CODE_OWN || location->code_class == CODE_LIBRARY) &&
        is_wrapper(symbolizer, frame, 0))
        location->code_class = CODE_WRAPPER;
    resolved->is_settled = true;
    return resolved;
}

const Location *symbolizer_resolve(Symbolizer *symbolizer, FrameId frame, size_t *count)
{
    const ResolvedFrame *resolved =
        frame < symbolizer->frames->len ? &g_array_index(symbolizer->frames, ResolvedFrame, frame) : NULL;
    if (!resolved || !resolved->is_settled)
        resolved = settle_frame(symbolizer, frame);
    *count = resolved->count;
    return resolved->locations;
}

const Location *symbolizer_peek(Symbolizer *symbolizer, FrameId frame, size_t *count)
{
    const ResolvedFrame *resolved = described_frame(symbolizer, frame);
    *count = resolved->count;
    return resolved->locations;
}

const char *symbolizer_library_call(Symbolizer *symbolizer, const Location *own,
                                    const Location *const *callees, size_t callee_count)
{
    size_t first = 0;
    while (first < callee_count &&
           (callees[first]->code_class == CODE_PROFILER || strstr(callees[first]->short_function, "+0x")))
        first++;
    if (first == callee_count)
        return NULL;
    /* Only Rust's macros need the text to be told apart. */
    size_t line_count = 0;
    const char *const *lines =
        own && own->language == LANGUAGE_RUST ? symbolizer_source(symbolizer, own->file, &line_count) : NULL;
    const char *text = lines && own->line && own->line <= line_count ? lines[own->line - 1] : "";
    g_autofree char *name = library_call_name(callees[first], text);
    return name ? intern_as_utf8(symbolizer->strings, name) : NULL;
}

const char *const *symbolizer_source(Symbolizer *symbolizer, const char *file, size_t *line_count)
{
    *line_count = 0;
    return file ? source_files_lines(symbolizer->sources, file, line_count) : NULL;
}

void symbolizer_check_program(Symbolizer *symbolizer, const char *path, const char *build_id)
{
    if (!path || !*path)
        return;
    Module module = {(char *)path, (char *)build_id, MODULE_PROGRAM};
    g_autoptr(Binary) binary = binary_open(&module, &symbolizer->options, symbolizer->problems);
    if (binary_check_linked_allocator(binary))
        symbolizer->has_linked_allocator = true;
}

bool symbolizer_found_linked_allocator(const Symbolizer *symbolizer)
{
    return symbolizer->has_linked_allocator;
}

const GPtrArray *symbolizer_problems(Symbolizer *symbolizer)
{
    return problems_sentences(symbolizer->problems);
}
