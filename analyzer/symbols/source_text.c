/* Reads a source file, and splits it into lines. */
#include "analyzer/symbols/source_text.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Several times the largest generated or amalgamated sources. */
enum { MAX_SOURCE_BYTES = 64 << 20 };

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

SourceText *source_text_new(char *text)
{
    SourceText *source = g_new0(SourceText, 1);
    if (text) {
        GPtrArray *lines = split_lines(text);
        *source = (SourceText){(const char *const *)lines->pdata, lines->len - 1, NULL, text, lines};
    }
    return source;
}

SourceText *source_text_read(const char *sysroot, const char *path)
{
    g_autofree char *rooted = sysroot ? g_build_filename(sysroot, path, NULL) : NULL;
    return source_text_new((rooted ? read_text(rooted) : NULL) ?: read_text(path));
}

void source_text_free(SourceText *source)
{
    g_clear_pointer(&source->all_lines, g_ptr_array_unref);
    g_clear_pointer(&source->moved_lines, g_hash_table_unref);
    g_free(source->bytes);
    g_free(source);
}

char *source_text_checksum(const SourceText *source)
{
    if (!source->all_lines)
        return NULL;
    uLong checksum = 0;
    for (char **line = (char **)source->all_lines->pdata; *line; line++)
        checksum = crc32_z(checksum, (const Bytef *)*line, strlen(*line) + 1);
    return g_strdup_printf("%lu", checksum);
}

uint32_t source_line_checksum(const char *line)
{
    line += strspn(line, " \t");
    return (uint32_t)crc32_z(0, (const Bytef *)line, strlen(line)) ?: 1;
}

void source_text_mark_changed(SourceText *source)
{
    source->moved_lines = source->moved_lines ?: g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < source->line_count; i++)
        g_hash_table_insert(source->moved_lines, GUINT_TO_POINTER(source_line_checksum(source->lines[i])),
                            (char *)source->lines[i]);
    source->lines = NULL;
    source->line_count = 0;
}
