/* Tells compressed files and archives by their first bytes. */
#include "analyzer/log/archive.h"

#include "preload/format/layout.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *magic;
    size_t offset;
    const char *description;
    const char *command;
    bool is_one_file; /* the command writes it to standard output */
} Archive;

static const Archive archives[] = {
    {"\x1f\x8b", 0, "compressed with gzip", "gzip -dc", true},
    {"\x28\xb5\x2f\xfd", 0, "compressed with zstd", "zstd -dc", true},
    {"\xfd\x37\x7a\x58\x5a", 0, "compressed with xz", "xz -dc", true},
    {"BZh", 0, "compressed with bzip2", "bzip2 -dc", true},
    {"PK\x03\x04", 0, "a zip archive", "unzip", false},
    {"ustar", 257, "a tar archive", "tar -xf", false},
};

static char *explain(const Archive *archive, const char *path)
{
    g_autofree char *argument = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autofree char *word = g_shell_quote(argument);
    if (archive->is_one_file &&
        g_regex_match_simple("\\.(tar\\.\\w+|tgz|tzst|txz|tbz2?)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup_printf("it is a tar archive, %s; unpack it first: tar -xf %s", archive->description,
                               word);
    return g_strdup_printf("it is %s; unpack it first: %s %s%s", archive->description, archive->command, word,
                           archive->is_one_file ? " >unpacked" LOG_SUFFIX : "");
}

char *archive_explain(const char *path, const void *start, size_t start_bytes)
{
    for (const Archive *archive = archives; archive < archives + G_N_ELEMENTS(archives); archive++) {
        size_t length = strlen(archive->magic);
        if (archive->offset + length <= start_bytes &&
            memcmp((const char *)start + archive->offset, archive->magic, length) == 0)
            return explain(archive, path);
    }
    return NULL;
}
