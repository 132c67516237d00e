/* Writes the locations that the other parts name, and the source text around them. */
#include "viewer/html/page_data.h"

int64_t page_code_location(PageData *data, const Location *location)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(data->location_numbers, location));
    if (!number) {
        g_ptr_array_add(data->locations, (void *)location);
        number = data->locations->len;
        g_hash_table_insert(data->location_numbers, (void *)location, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* Strings that are written once and then named by index. Equal ones are the same pointer. */
typedef struct {
    GHashTable *numbers; /* plus one */
    GPtrArray *list;
} Names;

static int64_t name_index(Names *names, const char *text)
{
    if (!text)
        return -1;
    if (!g_hash_table_contains(names->numbers, text)) {
        g_hash_table_insert(names->numbers, (void *)text,
                            GUINT_TO_POINTER(g_hash_table_size(names->numbers) + 1));
        g_ptr_array_add(names->list, (void *)text);
    }
    return (int64_t)GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text)) - 1;
}

static void write_locations(const PageData *data, Names *names)
{
    json_begin_array(data->json, "locations");
    for (guint i = 0; i < data->locations->len; i++) {
        const Location *location = g_ptr_array_index(data->locations, i);
        json_put_integer(data->json, NULL, name_index(names, location->short_function));
        json_put_integer(data->json, NULL, name_index(names, location->function));
        json_put_integer(data->json, NULL, name_index(names, location->file));
        json_put_integer(data->json, NULL, name_index(names, location->module_path));
        JSON_PUT_INTEGERS(data->json, location->line, location->code_class == CODE_OWN);
    }
    json_end(data->json);
}

/* A line that allocates comes with its surroundings, and one of the user's that only calls comes alone. */
static bool write_source(const PageData *data, Names *names)
{
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    json_begin_array(data->json, "source");
    for (guint i = 0; data->options.with_source && i < data->locations->len; i++) {
        const Location *location = g_ptr_array_index(data->locations, i);
        bool is_line = i < data->line_location_count;
        if (!location_has_line(location) || !(is_line || location->code_class == CODE_OWN))
            continue;
        size_t count = 0;
        const char *const *lines = symbolizer_source(data->profile->symbolizer, location->file, &count);
        size_t reach = is_line ? data->limits.context_lines : 0;
        size_t last = lines ? MIN(count, location->line + reach) : 0;
        for (size_t line = location->line - MIN(reach, location->line - 1); line <= last; line++) {
            if (!g_hash_table_add(written, (void *)&lines[line - 1]))
                continue;
            json_begin_array(data->json, NULL);
            json_put_integer(data->json, NULL, name_index(names, location->file));
            json_put_count(data->json, NULL, line);
            json_put_text(data->json, NULL, lines[line - 1]);
            json_end(data->json);
        }
    }
    json_end(data->json);
    return g_hash_table_size(written) > 0;
}

bool page_code_write(PageData *data)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    Names names = {numbers, list};
    write_locations(data, &names);
    bool has_source = write_source(data, &names);
    json_put_texts(data->json, "names", (const char *const *)list->pdata, list->len);
    return has_source;
}
