/* Walks the string tables and the source files of each module. */
#include "analyzer/symbols/text_search.h"

#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/known_code.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

typedef struct {
    Symbolizer *symbolizer;
    const char *text;
    const char *path_text; /* the text without a line number at its end */
    GStringChunk *names;
    GHashTable *seen_files;
} Search;

static bool name_has_text(void *data, const char *name)
{
    const Search *search = data;
    if (name[0] != '_')
        return strstr(name, search->text);
    g_string_chunk_clear(search->names);
    return strstr(function_name_parse(name, search->names).full, search->text);
}

static bool file_has_text(void *data, const char *directory, const char *file)
{
    const Search *search = data;
    char *built = source_path_normalise(directory, file);
    if (!g_hash_table_add(search->seen_files, built))
        return false;
    g_autofree char *path = source_paths_map(search->symbolizer->paths, built);
    if (strstr(path, search->path_text))
        return true;
    /* A word in a system header is no sign that the program uses it. */
    if (known_code_is_library_file(built))
        return false;
    const SourceText *source = source_paths_read(search->symbolizer->paths, path);
    for (size_t i = 0; i < source->line_count; i++)
        if (strstr(source->lines[i], search->text))
            return true;
    return false;
}

bool text_search_finds(Symbolizer *symbolizer, const char *text)
{
    const char *colon = strrchr(text, ':');
    g_autofree char *path_text =
        g_strndup(text, colon && g_ascii_isdigit(colon[1]) ? (size_t)(colon - text) : strlen(text));
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GHashTable) seen_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {symbolizer, text, path_text, names, seen_files};
    for (ModuleId id = MODULE_NONE + 1; id < stack_table_module_count(symbolizer->stacks); id++) {
        const OpenModule *module = symbolizer_module(symbolizer, id);
        TextVisitor visitor = {name_has_text, file_has_text, &search};
        if (module->lookup &&
            (strstr(module->path, text) || lookup_visit_text(module->lookup, module->wants_lines, &visitor)))
            return true;
    }
    return false;
}
