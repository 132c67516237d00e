/* A map from dense ids to numbers, as a flat array that grows on demand. All zeroes is empty. */
#pragma once

#include "analyzer/base/large_array.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint32_t *values;
    size_t length;
} IdMap;

/* 0 if never set. */
static inline uint32_t id_map_get(const IdMap *map, uint32_t id)
{
    return id < map->length ? map->values[id] : 0;
}

static inline void id_map_set(IdMap *map, uint32_t id, uint32_t value)
{
    if (id >= map->length) {
        size_t length = (size_t)id + id / 2 + 64;
        map->values = g_renew(uint32_t, map->values, length);
        size_t new_bytes = (length - map->length) * sizeof(uint32_t);
        memset(large_array_populate(map->values + map->length, new_bytes), 0, new_bytes);
        map->length = length;
    }
    map->values[id] = value;
}

static inline IdMap id_map_copy(const IdMap *map)
{
    return (IdMap){g_memdup2(map->values, map->length * sizeof(uint32_t)), map->length};
}

static inline void id_map_clear(IdMap *map)
{
    g_free(map->values);
    *map = (IdMap){0};
}
