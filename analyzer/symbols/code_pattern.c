/* Matches the user's patterns against locations. */
#include "analyzer/symbols/code_pattern.h"

#include <fnmatch.h>
#include <string.h>

static char *expand(const char *pattern)
{
    if (g_str_has_prefix(pattern, "~/"))
        return g_build_filename(g_get_home_dir(), pattern + 2, NULL);
    if (strcmp(pattern, ".") == 0 || strcmp(pattern, "..") == 0 || g_str_has_prefix(pattern, "./") ||
        g_str_has_prefix(pattern, "../"))
        return g_canonicalize_filename(pattern, NULL);
    return g_str_has_suffix(pattern, "()") && !g_str_has_suffix(pattern, "operator()")
               ? g_strndup(pattern, strlen(pattern) - 2)
               : g_strdup(pattern);
}

char **code_patterns_parse(char *const *typed)
{
    GPtrArray *patterns = g_ptr_array_new();
    for (; typed && *typed; typed++) {
        /* A comma between brackets is part of a C++ or Rust name. */
        g_auto(GStrv) parts = g_strsplit(*typed, ",", strpbrk(*typed, "<(") ? 1 : -1);
        for (char **part = parts; *part; part++) {
            if (*g_strstrip(*part))
                g_ptr_array_add(patterns, expand(*part));
        }
    }
    g_ptr_array_add(patterns, NULL);
    return (char **)g_ptr_array_free(patterns, FALSE);
}

/* A plain prefix must end where a word does: "pool" names pool_get and pool.c, but not poolside. */
static bool matches_from(const char *pattern, const char *text)
{
    size_t length = strlen(pattern);
    if (strncmp(text, pattern, length) == 0 &&
        (!g_ascii_isalnum(pattern[length - 1]) || !g_ascii_islower(text[length])))
        return true;
    return strpbrk(pattern, "*?[") && fnmatch(pattern, text, FNM_LEADING_DIR) == 0;
}

/* A pattern may start at any part of a path or of a qualified name. */
static bool matches_any_part(const char *pattern, const char *text, const char *separator)
{
    while (text && !matches_from(pattern, text)) {
        text = strstr(text, separator);
        if (text)
            text += strlen(separator);
    }
    return text != NULL;
}

size_t code_patterns_match(char *const *patterns, const Location *location, const char *module_path)
{
    const char *slash = strrchr(module_path, '/');
    const char *module_name = slash ? slash + 1 : module_path;
    size_t longest = 0;
    for (; *patterns; patterns++) {
        const char *pattern = *patterns;
        /* A bare word such as "target" or "lib" is not meant for the folders that a binary lies in. */
        bool names_module = strchr(pattern, '/') ? matches_any_part(pattern, module_path, "/")
                                                 : matches_from(pattern, module_name) ||
                                                       (g_str_has_prefix(module_name, "lib") &&
                                                        matches_from(pattern, module_name + strlen("lib")));
        /* Nor is the project's folder meant for the std and crates that its binary holds. */
        if ((names_module &&
             (!location->file || !strchr(pattern, '/') || g_str_has_suffix(module_path, pattern))) ||
            matches_any_part(pattern, location->file, "/") ||
            matches_any_part(pattern, location->short_function, "::") ||
            matches_from(pattern, location->function))
            longest = MAX(longest, strlen(pattern));
    }
    return longest;
}
