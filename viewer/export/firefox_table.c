/* Turns rows of numbers into JSON columns. */
#include "viewer/export/firefox_table.h"

#include "analyzer/base/amounts.h"

FirefoxTable *firefox_table_new(unsigned cell_count)
{
    return g_array_new(FALSE, FALSE, cell_count * sizeof(int64_t));
}

void firefox_table_sort(FirefoxTable *table)
{
    g_array_sort(table, uint64_compare);
}

void firefox_table_write(const FirefoxTable *table, const char *columns, JsonWriter *json)
{
    size_t cell_count = g_array_get_element_size((GArray *)table) / sizeof(int64_t);
    size_t cell = 0;
    g_auto(GStrv) words = g_strsplit(columns, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "=/"));
        const char *rest = *word + strlen(name);
        json_begin_array(json, name);
        for (guint row = 0; row < table->len; row++) {
            int64_t value = *rest == '=' ? 0 : g_array_index(table, int64_t, row * cell_count + cell);
            if (*rest == '=')
                json_put_literal(json, rest + 1);
            else if (value == CELL_NULL)
                json_put_null(json, NULL);
            else if (*rest == '/')
                json_put_thousandths(json, NULL, (uint64_t)value);
            else
                json_put_integer(json, NULL, value);
        }
        json_end(json);
        cell += *rest != '=';
    }
    json_put_count(json, "length", table->len);
}
