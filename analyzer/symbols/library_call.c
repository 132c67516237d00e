/* Undoes what macros, headers and name mangling do to the name of a call. */
#include "analyzer/symbols/library_call.h"

#include "analyzer/symbols/function_name.h"

#include <string.h>

typedef struct {
    const char *from;
    const char *to;
} Renaming;

static const char *rename_exact(const Renaming *table, const char *name)
{
    for (; table->from; table++) {
        if (strcmp(table->from, name) == 0)
            return table->to;
    }
    return NULL;
}

/* The part of the callee's name before `method`, without its own qualifiers; or NULL. */
static char *owner_of(const Location *callee, const char *method)
{
    if (method == callee->short_function)
        return NULL;
    g_autofree char *path = g_strndup(callee->short_function, (size_t)(method - callee->short_function) - 2);
    return g_strdup(function_name_last_part(path));
}

/* With line tables only, an inlined function has no type in its name; its file in std gives that away. */
static const char *rust_type_of_file(const char *file)
{
    static const Renaming types[] = {{"alloc/src/boxed.rs", "Box"},
                                     {"alloc/src/boxed/convert.rs", "Box"},
                                     {"alloc/src/rc.rs", "Rc"},
                                     {"alloc/src/sync.rs", "Arc"},
                                     {"alloc/src/string.rs", "String"},
                                     {"alloc/src/vec/mod.rs", "Vec"},
                                     {"/vec_deque/mod.rs", "VecDeque"},
                                     {"/binary_heap/mod.rs", "BinaryHeap"},
                                     {"/hash/map.rs", "HashMap"},
                                     {"/hash/set.rs", "HashSet"},
                                     {"/btree/map.rs", "BTreeMap"},
                                     {"/btree/set.rs", "BTreeSet"},
                                     {"/bufreader.rs", "BufReader"},
                                     {"/bufwriter.rs", "BufWriter"},
                                     {"alloc/src/ffi/c_str.rs", "CString"},
                                     {"std/src/path.rs", "PathBuf"}};
    for (size_t i = 0; file && i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(file, types[i].from))
            return types[i].to;
    }
    return NULL;
}

/* Lists each word that rust_call() seeks. */
char *library_call_clues(const char *source_line)
{
    static const char *const words[] = {"vec!",      "Box::",    "print!",    "eprint!",
                                        "write_fmt", "writeln!", "from_iter", "add"};
    GString *clues = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(source_line, words[i]))
            g_string_append_printf(clues, "%s ", words[i]);
    return g_string_free(clues, FALSE);
}

static char *rust_call(const Location *callee, const char *method, const char *source_line)
{
    static const char *const boxing[] = {"exchange_malloc", "box_new_uninit", "box_new", "new_uninit", NULL};
    static const char *const constructors[] = {"new", "from", "with_capacity", "default", "pin", NULL};
    if (strcmp(method, "format") == 0 || strcmp(method, "format_inner") == 0)
        return g_strdup("format!");
    if (strcmp(method, "from_elem") == 0 || (g_strv_contains(boxing, method) && strstr(source_line, "vec!")))
        return g_strdup("vec!");
    if (strcmp(method, "exchange_malloc") == 0 || g_str_has_prefix(method, "box_new"))
        return g_strdup(*source_line && strstr(source_line, "Box::") ? "Box::new" : "vec!");
    if (strcmp(method, "_print") == 0)
        return g_strdup(strstr(source_line, "print!") ? "print!" : "println!");
    if (strcmp(method, "_eprint") == 0)
        return g_strdup(strstr(source_line, "eprint!") ? "eprint!" : "eprintln!");
    if (strcmp(method, "write_fmt") == 0 && !strstr(source_line, "write_fmt"))
        return g_strdup(strstr(source_line, "writeln!") ? "writeln!" : "write!");
    if (g_strv_contains(constructors, method)) {
        g_autofree char *owner = owner_of(callee, method);
        /* An impl that lies outside its type's module has that module in its name, and no type. */
        const char *type =
            owner && !strstr(callee->function, "::<impl ") ? owner : rust_type_of_file(callee->file);
        return type ? g_strconcat(type, "::", method, NULL) : g_strdup(method);
    }
    static const Renaming renamings[] = {{"panic_fmt", "panic!"},
                                         {"begin_panic", "panic!"},
                                         {"add", "+"},
                                         {"add_assign", "+="},
                                         {"grow_one", "push"},
                                         {"do_reserve_and_handle", "reserve"},
                                         {NULL, NULL}};
    if (strcmp(method, "from_iter") == 0 && !strstr(source_line, "from_iter"))
        return g_strdup("collect");
    if (g_str_has_prefix(method, "add") && strstr(source_line, "add"))
        return g_strdup(method);
    return g_strdup(rename_exact(renamings, method) ?: method);
}

static char *cxx_call(const Location *callee, const char *method)
{
    /* The insides of libstdc++ and libc++ that are outermost when there are no inline frames. */
    static const Renaming renamings[] = {{"_M_realloc_insert", "push_back"},
                                         {"_M_realloc_append", "push_back"},
                                         {"_M_push_back_aux", "push_back"},
                                         {"__push_back_slow_path", "push_back"},
                                         {"__emplace_back_slow_path", "emplace_back"},
                                         {"_M_default_append", "resize"},
                                         {"_M_append", "append"},
                                         {"_M_assign", "assign"},
                                         {"_M_construct", "std::string"},
                                         {"_M_create", "std::string"},
                                         {"_M_mutate", "std::string"},
                                         {"_M_replace", "std::string"},
                                         {"basic_string", "std::string"},
                                         {"__ostream_insert", "operator<<"},
                                         {NULL, NULL}};
    const char *renamed = rename_exact(renamings, method);
    if (renamed)
        return g_strdup(renamed);
    g_autofree char *owner = owner_of(callee, method);
    if (g_strcmp0(owner, method) == 0 && g_str_has_prefix(callee->short_function, "std::"))
        return g_strconcat("std::", method + (g_str_has_prefix(method, "basic_") ? strlen("basic_") : 0),
                           NULL);
    return g_strdup(method);
}

/* glibc's names for its own functions: __strdup, _IO_puts, __printf_chk, __isoc99_scanf, fopen64. */
static char *c_call(const char *function)
{
    static const Renaming renamings[] = {{"__cxa_allocate_exception", "throw"},
                                         {"__tls_get_addr", "thread-local storage"},
                                         {"__cxa_thread_atexit", "thread-local storage"},
                                         {"__cxa_atexit", "atexit"},
                                         {"__fopen_internal", "fopen"},
                                         {"fopen64", "fopen"},
                                         {"__getdelim", "getdelim"},
                                         {NULL, NULL}};
    static const char *const prefixes[] = {"__GI_",     "_IO_new_", "_IO_", "__isoc99_",
                                           "__isoc23_", "__libc_",  "__"};
    const char *renamed = rename_exact(renamings, function);
    if (renamed)
        return g_strdup(renamed);
    const char *name = function;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]) && name[strlen(prefixes[i])])
            name += strlen(prefixes[i]);
    }
    bool is_fortified = name != function && g_str_has_suffix(name, "_chk");
    return g_strndup(name, strlen(name) - (is_fortified ? strlen("_chk") : 0));
}

char *library_call_name(const Location *callee, const char *source_line)
{
    const char *method = function_name_last_part(callee->short_function);
    bool is_rust_allocator = callee->file && g_str_has_suffix(callee->file, "alloc/src/alloc.rs") &&
                             (g_str_has_prefix(method, "alloc") || g_str_has_prefix(method, "realloc"));
    if (callee->code_class == CODE_ALLOCATOR || is_rust_allocator || g_str_has_prefix(method, "operator new"))
        return NULL;
    if (callee->language == LANGUAGE_RUST)
        return rust_call(callee, method, source_line);
    if (method != callee->short_function || (callee->language == LANGUAGE_CXX && callee->file))
        return cxx_call(callee, method);
    return c_call(method);
}
