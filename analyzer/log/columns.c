/* Writes and reads columns. */
#include "analyzer/log/columns.h"

#include <string.h>

void columns_clear(Columns *columns)
{
    for (unsigned column = 0; column < PAST_COLUMN_COUNT; column++)
        g_clear_pointer(&columns->bytes[column], g_byte_array_unref);
    *columns = (Columns){0};
}

bool columns_append(Columns *columns, uint32_t column, const void *data, size_t size_bytes)
{
    if (column >= PAST_COLUMN_COUNT)
        return true;
    GByteArray *bytes = columns->bytes[column] = columns->bytes[column] ?: g_byte_array_new();
    return bytes->len + size_bytes <= INT32_MAX && g_byte_array_append(bytes, data, (guint)size_bytes);
}

void columns_put(Columns *columns, unsigned column, uint64_t number)
{
    uint8_t bytes[VARINT_MAX_BYTES];
    columns_append(columns, column, bytes, (size_t)(varint_write(bytes, number) - bytes));
}

void columns_put_text(Columns *columns, unsigned column, const char *text)
{
    columns_append(columns, column, text ?: "", strlen(text ?: "") + 1);
}

ColumnReader column_reader_make(const Columns *columns)
{
    static const uint8_t nothing;
    ColumnReader reader = {0};
    for (unsigned column = 0; column < PAST_COLUMN_COUNT; column++) {
        const GByteArray *bytes = columns->bytes[column];
        reader.cursors[column] = bytes && bytes->len ? bytes->data : &nothing;
        reader.ends[column] = reader.cursors[column] + (bytes ? bytes->len : 0);
    }
    return reader;
}

static size_t bytes_left(const ColumnReader *reader, unsigned column)
{
    return (size_t)(reader->ends[column] - reader->cursors[column]);
}

uint32_t column_take_count(ColumnReader *reader, unsigned column, unsigned item_column)
{
    uint64_t count = column_take(reader, column);
    return (uint32_t)column_check_below(reader, count, bytes_left(reader, item_column) + 1);
}

const uint8_t *column_take_bytes(ColumnReader *reader, unsigned column, size_t size_bytes)
{
    const uint8_t *bytes = reader->cursors[column];
    reader->cursors[column] += column_check_below(reader, size_bytes, bytes_left(reader, column) + 1);
    return bytes;
}

const char *column_take_text(ColumnReader *reader, unsigned column)
{
    size_t length = strnlen((const char *)reader->cursors[column], bytes_left(reader, column));
    const char *text = (const char *)column_take_bytes(reader, column, length + 1);
    return reader->is_bad ? "" : text;
}
