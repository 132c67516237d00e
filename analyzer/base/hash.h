/* Spreads a number's bits, for tables whose keys are addresses or packed ids. The high bits are the best. */
#pragma once

#include <stdint.h>

static inline uint64_t hash_number(uint64_t number)
{
    uint64_t hash = number * 0x9e3779b97f4a7c15U;
    return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
}

/* A GHashFunc for keys that are numbers of 64 bits, cast to pointers. */
static inline unsigned hash_packed_key(const void *key)
{
    return (unsigned)(hash_number((uintptr_t)key) >> 32);
}
