/* Joins symbols and debug information into locations, and caches the answers. */
#include "analyzer/symbols/symbolizer.h"

#include "analyzer/symbols/code_pattern.h"
#include "analyzer/symbols/crates.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/library_call.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <inttypes.h>
#include <string.h>

static void resolved_frame_clear(void *frame)
{
    g_free(((ResolvedFrame *)frame)->locations);
}

static void open_module_clear(void *module)
{
    g_clear_pointer(&((OpenModule *)module)->variables, g_array_unref);
    g_clear_pointer(&((OpenModule *)module)->data_symbols, g_array_unref);
    field_names_free(((OpenModule *)module)->fields);
    lookup_close(((OpenModule *)module)->lookup);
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
        .has_first_line_rules = given.has_first_line_rules,
    };
    symbolizer->frames = g_array_new(FALSE, TRUE, sizeof(ResolvedFrame));
    g_array_set_clear_func(symbolizer->frames, resolved_frame_clear);
    symbolizer->modules = g_array_new(FALSE, TRUE, sizeof(OpenModule));
    g_array_set_clear_func(symbolizer->modules, open_module_clear);
    symbolizer->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    symbolizer->answers = answer_set_new();
    symbolizer->is_user_code = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    symbolizer->source_frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
    symbolizer->problems = problems_new();
    symbolizer->paths = source_paths_new(&symbolizer->options, symbolizer->strings, symbolizer->problems);
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_array_unref(symbolizer->frames);
    g_array_unref(symbolizer->modules);
    g_hash_table_unref(symbolizer->names);
    source_paths_free(symbolizer->paths);
    g_array_unref(symbolizer->source_frames);
    problems_free(symbolizer->problems);
    g_hash_table_unref(symbolizer->answers);
    g_hash_table_unref(symbolizer->is_user_code);
    for (Sought sought = 0; sought < SEARCH_COUNT; sought++)
        stack_search_clear(&symbolizer->searches[sought]);
    id_map_clear(&symbolizer->growth_of_frame);
    id_map_clear(&symbolizer->is_hook);
    g_strfreev(symbolizer->options.debug_dirs);
    g_strfreev(symbolizer->options.source_maps);
    g_strfreev(symbolizer->options.own);
    g_strfreev(symbolizer->options.not_own);
    g_strfreev(symbolizer->options.wrappers);
    g_string_chunk_free(symbolizer->strings);
    g_free(symbolizer);
}

const StackTable *symbolizer_stacks(const Symbolizer *symbolizer)
{
    return symbolizer->stacks;
}

bool symbolizer_has_user_code(Symbolizer *symbolizer, const GList *modules)
{
    bool is_found = false;
    for (; modules && !is_found; modules = modules->next) {
        const Module *module = modules->data;
        char *key = g_strdup_printf("%d %s %s", module->role, module->build_id ?: "", module->path);
        void *answer = NULL;
        if (!g_hash_table_lookup_extended(symbolizer->is_user_code, key, NULL, &answer))
            answer = GINT_TO_POINTER(
                *module->path && ownership_is_user_code(&symbolizer->options, symbolizer->answers, module));
        g_hash_table_insert(symbolizer->is_user_code, key, answer);
        is_found = answer;
    }
    return is_found;
}

OpenModule *symbolizer_module(Symbolizer *symbolizer, ModuleId id)
{
    if (symbolizer->modules->len < stack_table_module_count(symbolizer->stacks))
        g_array_set_size(symbolizer->modules, stack_table_module_count(symbolizer->stacks));
    OpenModule *open = &g_array_index(symbolizer->modules, OpenModule, id);
    if (open->module)
        return open;
    const Module *module = stack_table_module(symbolizer->stacks, id);
    g_autofree char *name = *module->path ? g_path_get_basename(module->path) : g_strdup("[generated]");
    open->module = module;
    open->path = intern_as_utf8(symbolizer->strings, module->path);
    open->name = intern_as_utf8(symbolizer->strings, name);
    open->origin = module_origin(module);
    /* When an installed program is what is being profiled, its libraries are as much its code as it is. */
    open->is_library =
        !*module->path || open->origin == ORIGIN_RUNTIME ||
        (open->origin == ORIGIN_INSTALLED && module->role != MODULE_PROGRAM && module->is_beside_user_code);
    if (*module->path && module->role != MODULE_PROFILER)
        open->lookup = lookup_open(module, &symbolizer->options, symbolizer->problems, symbolizer->answers);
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

/* Lambdas, static functions and all of Rust's line tables have bare names; the symbol has the whole one. */
static const FunctionName *best_name(Symbolizer *symbolizer, OpenModule *module, const char *debug_name,
                                     Language language, uint64_t file_address)
{
    const FunctionName *name = debug_name && *debug_name ? function_name(symbolizer, debug_name) : NULL;
    if (!module->lookup || (name && (name->language != LANGUAGE_UNKNOWN || language == LANGUAGE_C)))
        return name;
    const char *symbol = lookup_symbol(module->lookup, file_address);
    const FunctionName *whole = symbol ? function_name(symbolizer, symbol) : NULL;
    return whole && (!name || whole->language != LANGUAGE_UNKNOWN) ? whole : name;
}

/* Returns false if the location has no name. `unit` is NULL if there is no debug information. */
static bool describe_location(Symbolizer *symbolizer, Frame frame, const SourceUnit *unit, SourceFrame source,
                              Location *location)
{
    OpenModule *module = symbolizer_module(symbolizer, frame.module);
    location->module = frame.module;
    location->module_path = module->path;
    location->file_address = frame.file_address;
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
    else if (location->language == LANGUAGE_UNKNOWN && module->lookup)
        location->language = lookup_language(module->lookup);

    const SourcePath *path =
        unit && source.file ? source_paths_find(symbolizer->paths, module, unit, source.file) : NULL;
    /* Without inline frames, a header's line would hide the user's function that it was inlined into. */
    if (path && !(unit->missing_dwo && path->is_library)) {
        location->file = path->path;
        location->line = source.line;
    }
    g_autofree char *crate = crate_find(location);
    location->crate = crate ? intern_as_utf8(symbolizer->strings, crate) : NULL;
    location->code_class =
        module->module->role == MODULE_PROFILER
            ? CODE_PROFILER
            : ownership_default_class(&symbolizer->options, module, location, path && path->is_library);
    if (location->code_class == CODE_OWN && !symbolizer->options.has_first_line_rules &&
        source_paths_is_generated(symbolizer->paths, module, location))
        location->code_class = CODE_LIBRARY;
    return name != NULL;
}

static void describe_frame(Symbolizer *symbolizer, Frame frame, ResolvedFrame *resolved)
{
    OpenModule *module = symbolizer_module(symbolizer, frame.module);
    GArray *sources = symbolizer->source_frames;
    const SourceUnit *unit = module->lookup && module->wants_lines
                                 ? lookup_source_frames(module->lookup, frame.file_address, sources)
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
            location->code_class =
                ownership_apply_patterns(&symbolizer->options, location, location->code_class);
        outer = location->class_by_name = location->code_class;
    }
    const Location *innermost = resolved->locations;
    if (!unit && !resolved->is_nameless && innermost->code_class == CODE_OWN && module->wants_lines)
        binary_note_missing_line(module->lookup->binary, innermost->short_function, innermost->language);
}

ResolvedFrame *symbolizer_frame(Symbolizer *symbolizer, FrameId frame)
{
    if (symbolizer->frames->len < stack_table_frame_count(symbolizer->stacks))
        g_array_set_size(symbolizer->frames, stack_table_frame_count(symbolizer->stacks));
    ResolvedFrame *resolved = &g_array_index(symbolizer->frames, ResolvedFrame, frame);
    if (!resolved->locations)
        describe_frame(symbolizer, stack_table_frames(symbolizer->stacks)[frame], resolved);
    return resolved;
}

const Location *symbolizer_resolve(Symbolizer *symbolizer, FrameId frame, size_t *count)
{
    const ResolvedFrame *resolved = symbolizer_frame(symbolizer, frame);
    *count = resolved->count;
    return resolved->locations;
}

/* A library function that ends by jumping to another, as opendir does, is on no stack; the call names it. */
static Location called_function(Symbolizer *symbolizer, const Location *own, const Location *callee)
{
    Location called = *callee;
    Lookup *lookup = own && own->module != callee->module && callee->code_class == CODE_LIBRARY
                         ? symbolizer_module(symbolizer, own->module)->lookup
                         : NULL;
    const char *symbol = lookup ? lookup_imported_callee(lookup, own->file_address) : NULL;
    if (symbol)
        called.short_function = function_name(symbolizer, symbol)->brief;
    return called;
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
    const char *text =
        own && own->language == LANGUAGE_RUST
            ? source_paths_clues(symbolizer->paths, symbolizer_module(symbolizer, own->module), own)
            : "";
    Location called = called_function(symbolizer, own, callees[first]);
    g_autofree char *name = library_call_name(&called, text);
    return name ? intern_as_utf8(symbolizer->strings, name) : NULL;
}

const char *const *symbolizer_source(Symbolizer *symbolizer, const char *file, size_t *line_count)
{
    const SourceText *text = file ? source_paths_read(symbolizer->paths, file) : &(SourceText){0};
    *line_count = text->line_count;
    return text->lines;
}

bool symbolizer_source_has_changed(Symbolizer *symbolizer, const char *file)
{
    return source_paths_read(symbolizer->paths, file)->moved_lines;
}

const char *symbolizer_source_text(Symbolizer *symbolizer, const Location *location)
{
    if (!location || !location_has_line(location))
        return NULL;
    const char *text =
        source_paths_text(symbolizer->paths, symbolizer_module(symbolizer, location->module), location);
    while (text && g_ascii_isspace(*text))
        text++;
    return text;
}

const GPtrArray *symbolizer_problems(Symbolizer *symbolizer)
{
    return problems_sentences(symbolizer->problems);
}

bool symbolizer_has_overwritten_file(const Symbolizer *symbolizer)
{
    for (guint i = 0; i < symbolizer->modules->len; i++) {
        const Lookup *lookup = g_array_index(symbolizer->modules, OpenModule, i).lookup;
        if (lookup && binary_file(lookup->binary) && elf_file_is_overwritten(binary_file(lookup->binary)))
            return true;
    }
    return false;
}
