/* Writes the locations that the other parts name, and the source text around them. */
#include "viewer/html/page_data.h"

int64_t numbering_index(const Numbering *numbering, const void *thing)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, thing));
    if (thing && !number) {
        g_ptr_array_add(numbering->list, (void *)thing);
        number = numbering->list->len;
        g_hash_table_insert(numbering->numbers, (void *)thing, GUINT_TO_POINTER(number));
    }
    return (int64_t)number - 1;
}

static void write_locations(const PageData *data, const Numbering *names)
{
    json_begin_array(data->json, "locations");
    for (guint i = 0; i < data->locations.list->len; i++) {
        const Location *location = g_ptr_array_index(data->locations.list, i);
        json_put_integer(data->json, NULL, numbering_index(names, location->short_function));
        json_put_integer(data->json, NULL, numbering_index(names, location->function));
        json_put_integer(data->json, NULL, numbering_index(names, location->file));
        json_put_integer(data->json, NULL, numbering_index(names, location->module_path));
        JSON_PUT_INTEGERS(data->json, location->line, location->code_class == CODE_OWN);
    }
    json_end(data->json);
}

/* A line that allocates comes with its surroundings, and one of the user's that only calls comes alone. */
static bool write_source(const PageData *data, const Numbering *names)
{
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    json_begin_array(data->json, "source");
    for (guint i = 0; data->options.with_source && i < data->locations.list->len; i++) {
        const Location *location = g_ptr_array_index(data->locations.list, i);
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
            json_put_integer(data->json, NULL, numbering_index(names, location->file));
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
    Numbering names = {numbers, list};
    write_locations(data, &names);
    bool has_source = write_source(data, &names);
    json_put_texts(data->json, "names", (const char *const *)list->pdata, list->len);
    return has_source;
}
