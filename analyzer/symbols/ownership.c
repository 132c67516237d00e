/* The rules on own code, libraries and wrappers. The lists of names are in known_code.c. */
#include "analyzer/symbols/ownership.h"

#include "analyzer/symbols/code_pattern.h"
#include "analyzer/symbols/known_code.h"

bool ownership_is_user_code(const SymbolOptions *options, AnswerSet *answers, const Module *module)
{
    Origin origin = module_origin(module);
    bool is_program = module->role == MODULE_PROGRAM;
    if (origin != ORIGIN_USER && !is_program)
        return false;
    /* What is wrong with the file is reported only if a frame needs it. */
    Problems *ignored = problems_new();
    Lookup *lookup = lookup_open(module, options, ignored, answers);
    bool is_users =
        lookup_has_dwarf(lookup) || (is_program && origin == ORIGIN_USER && lookup_has_symbols(lookup));
    lookup_close(lookup);
    problems_free(ignored);
    return is_users;
}

CodeClass ownership_default_class(const SymbolOptions *options, const OpenModule *open,
                                  const Location *location, bool has_library_file)
{
    bool is_glibc = g_str_has_prefix(open->name, "libc.") || g_str_has_prefix(open->name, "libc-");
    if ((open->module->role == MODULE_ALLOCATOR && !is_glibc) ||
        known_code_is_allocator(location->short_function))
        return CODE_ALLOCATOR;
    bool is_library = open->is_library || g_strcmp0(location->crate, "heapprof") == 0 ||
                      (location->file ? has_library_file : known_code_is_library_function(location));
    if (!options->no_default_wrappers && open->origin != ORIGIN_RUNTIME &&
        known_code_is_wrapper(location, location->file && !is_library && open->origin == ORIGIN_USER))
        return CODE_WRAPPER;
    return is_library ? CODE_LIBRARY : CODE_OWN;
}

/* The longest pattern decides, so that a narrow one can make an exception to a wide one. */
CodeClass ownership_apply_patterns(const SymbolOptions *options, const Location *location, CodeClass class)
{
    const char *path = location->module_path;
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
