/* Maps source paths and caches source text. */
#include "analyzer/symbols/source_files.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Several times the largest generated or amalgamated sources. */
enum { MAX_SOURCE_BYTES = 64 << 20 };

typedef struct {
    char *text;
    GPtrArray *lines;              /* point into `text`; NULL if the file cannot be read */
    GHashTable *lines_by_checksum; /* only once it is known to have changed */
} SourceText;

struct SourceFiles {
    const SymbolOptions *options;
    GHashTable *texts; /* path to SourceText */
};

static void source_text_free(void *data)
{
    SourceText *source = data;
    g_clear_pointer(&source->lines, g_ptr_array_unref);
    g_clear_pointer(&source->lines_by_checksum, g_hash_table_unref);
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

/* Takes the text, which may be NULL. */
static SourceText *add_text(SourceFiles *files, const char *path, char *text)
{
    SourceText *source = g_new(SourceText, 1);
    *source = (SourceText){text, text ? split_lines(text) : NULL, NULL};
    g_hash_table_insert(files->texts, g_strdup(path), source);
    return source;
}

static SourceText *text_of(SourceFiles *files, const char *path)
{
    SourceText *source = g_hash_table_lookup(files->texts, path);
    if (source)
        return source;
    g_autofree char *rooted =
        files->options->sysroot ? g_build_filename(files->options->sysroot, path, NULL) : NULL;
    return add_text(files, path, (rooted ? read_text(rooted) : NULL) ?: read_text(path));
}

void source_files_provide(SourceFiles *files, const char *path, const char *text)
{
    if (!g_hash_table_contains(files->texts, path))
        add_text(files, path, g_utf8_make_valid(text, -1));
}

char *source_files_checksum(SourceFiles *files, const char *path)
{
    const GPtrArray *lines = text_of(files, path)->lines;
    if (!lines)
        return NULL;
    uLong checksum = 0;
    for (char **line = (char **)lines->pdata; *line; line++)
        checksum = crc32_z(checksum, (const Bytef *)*line, strlen(*line) + 1);
    return g_strdup_printf("%lu", checksum);
}

uint32_t source_line_checksum(const char *line)
{
    line += strspn(line, " \t");
    return (uint32_t)crc32_z(0, (const Bytef *)line, strlen(line)) ?: 1;
}

void source_files_mark_changed(SourceFiles *files, const char *path)
{
    SourceText *source = text_of(files, path);
    if (source->lines_by_checksum || !source->lines)
        return;
    source->lines_by_checksum = g_hash_table_new(NULL, NULL);
    for (char **line = (char **)source->lines->pdata; *line; line++)
        g_hash_table_insert(source->lines_by_checksum, GUINT_TO_POINTER(source_line_checksum(*line)), *line);
}

bool source_files_has_changed(SourceFiles *files, const char *path)
{
    return text_of(files, path)->lines_by_checksum;
}

const char *source_files_find_moved_line(SourceFiles *files, const char *path, uint32_t checksum)
{
    GHashTable *lines = text_of(files, path)->lines_by_checksum;
    return lines ? g_hash_table_lookup(lines, GUINT_TO_POINTER(checksum)) : NULL;
}

const char *const *source_files_lines(SourceFiles *files, const char *path, size_t *line_count)
{
    const SourceText *source = text_of(files, path);
    bool has_lines = source->lines && !source->lines_by_checksum;
    *line_count = has_lines ? source->lines->len - 1 : 0;
    return has_lines ? (const char *const *)source->lines->pdata : NULL;
}
