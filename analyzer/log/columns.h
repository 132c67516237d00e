/* Columns of varints, in which a checkpoint is written. Private to this folder. */
#pragma once

#include "preload/format/checkpoint.h"
#include "preload/format/varint.h"

#include <glib.h>

/* All zeroes is empty. */
typedef struct {
    GByteArray *bytes[PAST_COLUMN_COUNT];
    uint64_t last[PAST_COLUMN_COUNT]; /* what columns_put_step() was given last */
} Columns;

void columns_clear(Columns *columns);

/* Returns false if the column would pass 2 GiB. One that is unknown is skipped. */
bool columns_append(Columns *columns, uint32_t column, const void *data, size_t size_bytes);

void columns_put(Columns *columns, unsigned column, uint64_t number);
void columns_put_text(Columns *columns, unsigned column, const char *text);

static inline void columns_put_signed(Columns *columns, unsigned column, int64_t number)
{
    columns_put(columns, column, zigzag_fold((uint64_t)number));
}

/* Puts the difference from the column's last such number. */
static inline void columns_put_step(Columns *columns, unsigned column, uint64_t number)
{
    columns_put(columns, column, zigzag_fold(number - columns->last[column]));
    columns->last[column] = number;
}

/* Whatever is missing or out of range reads as 0 or "", and sets `is_bad`. */
typedef struct {
    const uint8_t *cursors[PAST_COLUMN_COUNT];
    const uint8_t *ends[PAST_COLUMN_COUNT];
    uint64_t last[PAST_COLUMN_COUNT];
    bool is_bad;
} ColumnReader;

/* The columns must not change while it is used. */
ColumnReader column_reader_make(const Columns *columns);

static inline uint64_t column_take(ColumnReader *reader, unsigned column)
{
    uint64_t number = 0;
    reader->is_bad |= !varint_read(&reader->cursors[column], reader->ends[column], &number);
    return number;
}

static inline uint64_t column_check_below(ColumnReader *reader, uint64_t number, uint64_t limit)
{
    reader->is_bad |= number >= limit;
    return number < limit ? number : 0;
}

static inline uint64_t column_take_below(ColumnReader *reader, unsigned column, uint64_t limit)
{
    return column_check_below(reader, column_take(reader, column), limit);
}

static inline int64_t column_take_signed(ColumnReader *reader, unsigned column)
{
    return (int64_t)zigzag_unfold(column_take(reader, column));
}

static inline uint64_t column_take_step(ColumnReader *reader, unsigned column)
{
    return reader->last[column] += zigzag_unfold(column_take(reader, column));
}

/* The length of a list, each of whose items takes a byte or more of `item_column`. */
uint32_t column_take_count(ColumnReader *reader, unsigned column, unsigned item_column);

/* These point into the columns. */
const char *column_take_text(ColumnReader *reader, unsigned column);
const uint8_t *column_take_bytes(ColumnReader *reader, unsigned column, size_t size_bytes);
