/* Arithmetic on amounts that cannot be negative. */
#pragma once

#include <stdint.h>

static inline uint64_t smaller(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static inline uint64_t larger(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

static inline uint64_t less(uint64_t amount, uint64_t part)
{
    return amount > part ? amount - part : 0;
}
