/* Maps source paths and caches source text. */
#include "analyzer/symbols/source_files.h"

#include <string.h>
#include <sys/stat.h>

/* Several times the largest generated or amalgamated sources. */
enum { MAX_SOURCE_BYTES = 64 << 20 };

typedef struct {
    char *text;
    GPtrArray *lines; /* point into `text`; NULL if the file cannot be read */
} SourceText;

struct SourceFiles {
    const SymbolOptions *options;
    GHashTable *texts; /* path to SourceText */
};

static void source_text_free(void *data)
{
    SourceText *source = data;
    g_clear_pointer(&source->lines, g_ptr_array_unref);
    g_free(source->text);
    g_free(source);
}

SourceFiles *source_files_new(const SymbolOptions *options)
{
    SourceFiles *files = g_new(SourceFiles, 1);
    files->options = options;
    files->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_text_free);
    return files;
}

void source_files_free(SourceFiles *files)
{
    g_hash_table_unref(files->texts);
    g_free(files);
}

char *source_path_normalise(const char *directory, const char *file)
{
    /* libdw has already put the directory before some of a unit's files. */
    bool is_whole = file[0] == '/' || !directory || !*directory ||
                    (g_str_has_prefix(file, directory) && file[strlen(directory)] == '/');
    g_autofree char *joined = is_whole ? g_strdup(file) : g_build_filename(directory, file, NULL);
    if (joined[0] == '/')
        return g_canonicalize_filename(joined, "/");
    const char *rest = joined;
    while (g_str_has_prefix(rest, "./"))
        rest += 2;
    return g_strdup(rest);
}

/* What follows the folder `old` in `path`, or NULL. "." stands for the start of any relative path. */
static const char *after_folder(const char *path, const char *old)
{
    g_autofree char *folder = source_path_normalise(NULL, old);
    size_t length = strlen(folder);
    if (length == 0 || strcmp(folder, ".") == 0)
        return path[0] == '/' ? NULL : path;
    if (folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]) ? path + length
                                                                                        : NULL;
}

char *source_files_map(const SourceFiles *files, const char *path)
{
    const char *best_rest = NULL, *best_new = NULL;
    for (char **map = files->options->source_maps; map && *map; map++) {
        const char *equals = strchr(*map, '=');
        g_autofree char *old = equals ? g_strndup(*map, (size_t)(equals - *map)) : NULL;
        const char *rest = old ? after_folder(path, old) : NULL;
        if (rest && (!best_rest || rest > best_rest)) {
            best_rest = rest;
            best_new = equals + 1;
        }
    }
    if (!best_rest)
        return g_strdup(path);
    /* A shell leaves a tilde alone after "=". */
    g_autofree char *mapped = g_str_has_prefix(best_new, "~/")
                                  ? g_build_filename(g_get_home_dir(), best_new + 2, best_rest, NULL)
                                  : g_build_filename(*best_new ? best_new : ".", best_rest, NULL);
    return g_canonicalize_filename(mapped, NULL);
}

static char *read_text(const char *path)
{
    /* Files under /proc claim to be empty, and some of them never end. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_SOURCE_BYTES)
        return NULL;
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    size_t mark = g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0;
    return g_utf8_make_valid(bytes + mark, (gssize)(size - mark));
}

static GPtrArray *split_lines(char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    while (*text) {
        g_ptr_array_add(lines, text);
        char *end = strchrnul(text, '\n');
        if (end > text && end[-1] == '\r')
            end[-1] = '\0';
        text = *end ? end + 1 : end;
        *end = '\0';
    }
    g_ptr_array_add(lines, NULL);
    return lines;
}

const char *const *source_files_lines(SourceFiles *files, const char *path, size_t *line_count)
{
    SourceText *source = g_hash_table_lookup(files->texts, path);
    if (!source) {
        source = g_new0(SourceText, 1);
        g_hash_table_insert(files->texts, g_strdup(path), source);
        if (files->options->sysroot) {
            g_autofree char *rooted = g_build_filename(files->options->sysroot, path, NULL);
            source->text = read_text(rooted);
        }
        if (!source->text)
            source->text = read_text(path);
        if (source->text)
            source->lines = split_lines(source->text);
    }
    *line_count = source->lines ? source->lines->len - 1 : 0;
    return source->lines ? (const char *const *)source->lines->pdata : NULL;
}
