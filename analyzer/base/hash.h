/* Spreads a number's bits, for tables whose keys are addresses or packed ids. The high bits are the best. */
#pragma once

#include "preload/format/hints.h"

#include <glib.h>
#include <stdint.h>

static inline uint64_t hash_number(uint64_t number)
{
    uint64_t hash = number * GOLDEN_FACTOR;
    return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
}

/* A GHashFunc for keys that are numbers of 64 bits, cast to pointers. */
static inline unsigned hash_packed_key(const void *key)
{
    return (unsigned)(hash_number((uintptr_t)key) >> 32);
}

/* These use a GHashTable as a map between numbers. A key that was never set gives 0. */
static inline uint32_t number_table_get(GHashTable *table, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
}

static inline void number_table_set(GHashTable *table, uint64_t key, uint32_t value)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(value));
}
