/* Reads /proc/PID/maps. */
#include "companion/attach/mappings.h"

#include <string.h>

/* A line is: start-end rwxp offset device inode name */
static Mapping mapping_parse(const char *line)
{
    Mapping mapping = {0};
    char *cursor = NULL;
    mapping.start = g_ascii_strtoull(line, &cursor, 16);
    mapping.end = g_ascii_strtoull(cursor + 1, &cursor, 16);
    mapping.is_code = cursor[3] == 'x';
    mapping.file_offset = g_ascii_strtoull(cursor + 5, &cursor, 16);
    mapping.name = g_strdup(cursor + strcspn(cursor, "/["));
    return mapping;
}

static void mapping_clear(void *mapping)
{
    g_free(((Mapping *)mapping)->name);
}

GArray *mappings_read(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", tid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    g_array_set_clear_func(mappings, mapping_clear);
    char *rest = NULL;
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        Mapping mapping = mapping_parse(line);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}
