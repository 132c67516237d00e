/* A path names the crate where Cargo or rustc chose the folder. Elsewhere the function's name does. */
#include "analyzer/symbols/crates.h"

#include "analyzer/symbols/known_code.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool is_standard_name(const char *crate)
{
    static const char *const names[] = {"std", "alloc", "core", "hashbrown", NULL};
    return crate && g_strv_contains(names, crate);
}

/* The crate of the folder at `start`: "serde-json-1.0.87/src" gives "serde_json". NULL if it is a file. */
static char *name_folder(const char *start)
{
    const char *end = strchr(start, '/');
    if (!end || end == start)
        return NULL;
    for (const char *at = start; at < end; at++)
        if (*at == '-' && g_ascii_isdigit(at[1]) && at[1 + strspn(at + 1, G_CSET_DIGITS)] == '.')
            end = at;
    return g_strdelimit(g_strndup(start, (size_t)(end - start)), "-", '_');
}

static char *find_by_store(const char *path)
{
    static const struct {
        const char *store;
        bool has_index; /* a folder for the registry comes first */
    } stores[] = {{"/registry/src/", true},
                  {"/share/cargo/registry/", false},
                  {"/rust/deps/", false},
                  {"/vendor/", false}};
    if (!known_code_is_library_file(path))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        const char *at = g_strrstr(path, stores[i].store);
        at = at ? at + strlen(stores[i].store) - 1 : NULL;
        at = at && stores[i].has_index ? strchr(at + 1, '/') : at;
        if (at)
            return name_folder(at + 1);
    }
    const char *library = g_str_has_suffix(path, ".rs") ? g_strrstr(path, "library/") : NULL;
    return library && !strstr(path, "/git/checkouts/") ? name_folder(library + strlen("library/")) : NULL;
}

/* The next word from `*cursor` on that starts a path, or NULL. */
static char *next_root(const char *name, const char **cursor)
{
    for (const char *at = *cursor; *at;) {
        size_t length = strspn(at, NAME_CHARACTERS);
        if (length && g_str_has_prefix(at + length, "::") && (at == name || at[-1] != ':')) {
            *cursor = at + length;
            return g_strndup(at, length);
        }
        at += MAX(length, 1);
    }
    return NULL;
}

static bool is_named_by_place(const Location *location, const char *crate)
{
    g_autofree char *program = g_path_get_basename(location->module_path);
    g_autofree char *place = g_strconcat("/", location->file ?: "", "/", program, "/", NULL);
    g_autofree char *part = g_strconcat("/", crate, "/", NULL);
    return strstr(g_strdelimit(place, "-", '_'), part);
}

/* "<Type as Trait>::f" may be in the crate of the type, of the trait, or of one of their arguments. */
static char *find_by_name(const Location *location)
{
    const char *name = location->function, *cursor = name;
    if (*name != '<')
        return next_root(name, &cursor);
    g_autofree char *first = NULL;
    for (char *root; (root = next_root(name, &cursor)); g_free(root)) {
        if (is_standard_name(root))
            continue;
        if (is_named_by_place(location, root))
            return root;
        first = first ?: g_strdup(root);
    }
    return g_steal_pointer(&first);
}

/* With line tables only, an inlined function has a bare name. Cargo's layout is all that is left. */
static char *find_by_layout(const char *path)
{
    const char *source = g_strrstr(path, "/src/");
    if (source && !g_str_has_prefix(source, "/src/bin/")) {
        const char *start = source;
        while (start > path && start[-1] != '/')
            start--;
        return name_folder(start);
    }
    const char *slash = strrchr(path, '/');
    const char *start = source ? source + strlen("/src/bin/") : slash ? slash + 1 : path;
    return g_strdelimit(g_strndup(start, strcspn(start, "./")), "-", '_');
}

/* Of a function of Rust's own library that has no file. */
static char *find_standard(const Location *location)
{
    const char *cursor = location->short_function;
    g_autofree char *root = next_root(cursor, &cursor);
    if (is_standard_name(root) || g_strcmp0(root, "test") == 0)
        return g_steal_pointer(&root);
    return g_strdup(*location->function == '<' ? "core" : "std");
}

char *crate_find(const Location *location)
{
    char *crate = location->file ? find_by_store(location->file) : NULL;
    if (crate || location->language != LANGUAGE_RUST)
        return crate;
    if (!location->file && known_code_is_library_function(location))
        return find_standard(location);
    return find_by_name(location) ?: location->file ? find_by_layout(location->file) : NULL;
}

bool crate_is_standard(const Location *location)
{
    return is_standard_name(location->crate);
}

bool crate_allocates_for_caller(const Location *location)
{
    static const char *const modules[] = {"alloc", "collections", "ffi",       "os_str",
                                          "path",  "sys/alloc",   "sys/os_str"};
    if (g_strcmp0(location->crate, "std") != 0)
        return crate_is_standard(location);
    const char *in_file = location->file ? g_strrstr(location->file, "/src/") : NULL;
    g_auto(GStrv) parts = g_strsplit(location->short_function, "::", -1);
    g_autofree char *module =
        in_file ? g_strdup(in_file + strlen("/src/")) : g_strjoinv("/", parts + !!*parts);
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        if (g_str_has_prefix(module, modules[i]) && strchr("./", module[strlen(modules[i])]))
            return true;
    return false;
}
