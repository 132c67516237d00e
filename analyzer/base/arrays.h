/* What GLib's arrays lack. */
#pragma once

#include "preload/format/varint.h"

#include <glib.h>

/* An empty array that calls `clear` on each element that it drops. */
static inline GArray *array_of(size_t element_bytes, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, (guint)element_bytes);
    g_array_set_clear_func(array, clear);
    return array;
}

/* Formats a text as printf does, and adds it to a GPtrArray that frees its elements. */
#define ADD_TEXT(texts, ...) g_ptr_array_add(texts, g_strdup_printf(__VA_ARGS__))

/* Points to an element, which the array grows to hold if need be. */
#define ARRAY_REACH(array, type, index)                                                                      \
    (&g_array_index((index) < (array)->len ? (array) : g_array_set_size(array, (index) + 1), type, index))

static inline void varint_append(GByteArray *array, uint64_t number)
{
    uint8_t bytes[VARINT_MAX_BYTES];
    g_byte_array_append(array, bytes, (guint)(varint_write(bytes, number) - bytes));
}

/*
 * A binary search: the first index below `count` at which `condition` holds, or else `count`. The condition
 * names the index `at`, and must hold from some index to the end.
 */
#define FIRST_INDEX(count, condition)                                                                        \
    ({                                                                                                       \
        size_t low_ = 0;                                                                                     \
        for (size_t high_ = (count); low_ < high_;) {                                                        \
            size_t at = low_ + (high_ - low_) / 2;                                                           \
            if (condition)                                                                                   \
                high_ = at;                                                                                  \
            else                                                                                             \
                low_ = at + 1;                                                                               \
        }                                                                                                    \
        low_;                                                                                                \
    })
