/* The tables of a Firefox profile, which are filled by row and written by column. */
#pragma once

#include "viewer/json/writer.h"

#include <glib.h>

#define CELL_NULL INT64_MIN

typedef GArray FirefoxTable;

FirefoxTable *firefox_table_new(unsigned cell_count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FirefoxTable, g_array_unref)

/* Adds a row of as many cells as the table was made for, and gives its index. */
#define firefox_table_add(table, ...) (g_array_append_vals(table, ((int64_t[]){__VA_ARGS__}), 1)->len - 1)

/* Orders the rows by their first cell, which is not negative, and leaves equal ones as they were. */
void firefox_table_sort(FirefoxTable *table);

/*
 * Writes the columns and "length" as fields of an open object. `columns` is words that are joined by spaces:
 * "name" takes the next cell, "name/1000" does so and divides it, and "name=JSON"
 * is the same in every row.
 */
void firefox_table_write(const FirefoxTable *table, const char *columns, JsonWriter *json);
