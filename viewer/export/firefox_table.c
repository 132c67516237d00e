/* Turns rows of numbers into JSON columns. */
#include "viewer/export/firefox_table.h"

#include <inttypes.h>
#include <stdbool.h>

FirefoxTable *firefox_table_new(unsigned cell_count)
{
    return g_array_new(FALSE, FALSE, cell_count * sizeof(int64_t));
}

static int compare_first_cells(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

void firefox_table_sort(FirefoxTable *table)
{
    g_array_sort(table, compare_first_cells);
}

static void write_cell(FILE *stream, int64_t cell, bool is_thousandths)
{
    if (cell == CELL_NULL)
        fputs("null", stream);
    else if (is_thousandths)
        fprintf(stream, "%" PRId64 ".%03" PRId64, cell / 1000, cell % 1000);
    else
        fprintf(stream, "%" PRId64, cell);
}

void firefox_table_write(const FirefoxTable *table, const char *columns, FILE *stream)
{
    size_t cell_count = g_array_get_element_size((GArray *)table) / sizeof(int64_t);
    size_t cell = 0;
    g_auto(GStrv) words = g_strsplit(columns, " ", -1);
    for (char **word = words; *word; word++) {
        int name_length = (int)strcspn(*word, "=/");
        const char *rest = *word + name_length;
        fprintf(stream, "\"%.*s\":[", name_length, *word);
        for (guint row = 0; row < table->len; row++) {
            if (row)
                fputc(',', stream);
            if (*rest == '=')
                fputs(rest + 1, stream);
            else
                write_cell(stream, g_array_index(table, int64_t, row * cell_count + cell), *rest == '/');
        }
        fputs("],\n", stream);
        cell += *rest != '=';
    }
    fprintf(stream, "\"length\":%u", table->len);
}
