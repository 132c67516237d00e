/* Comparing numbers, and arithmetic on amounts that cannot be negative. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For sorting: negative, zero or positive as `a` is less than, equal to or greater than `b`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For sorting and searching numbers, or records that start with one. */
static inline int uint32_compare(const void *first, const void *second)
{
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static inline int uint64_compare(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* All zeroes is an amount that is unknown. */
typedef struct {
    bool is_known;
    uint64_t value;
} KnownAmount;

static inline KnownAmount amount_known(uint64_t value)
{
    return (KnownAmount){true, value};
}

static inline uint64_t amount_less(uint64_t amount, uint64_t part)
{
    return amount > part ? amount - part : 0;
}

static inline uint64_t amount_distance(uint64_t one, uint64_t other)
{
    return one > other ? one - other : other - one;
}

/* From 0 to 1. */
static inline double amount_share(uint64_t part, uint64_t whole)
{
    return part < whole ? (double)part / (double)whole : part != 0;
}

/* `share` is from 0 to 1. */
static inline uint64_t amount_scaled(uint64_t amount, double share)
{
    return share < 1 ? (uint64_t)((double)amount * share) : amount;
}
