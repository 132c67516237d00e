/* Counts values in bins that double in width. It holds only the span of bins that it has met. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t count;
    uint64_t sum;
} Bin;

/* All zeroes is empty. Bin 0 holds the value 0, and bin n the values from 2^(n-1) to 2^n - 1. */
typedef struct {
    Bin *bins; /* bins[0] is bin number `first` */
    uint32_t first;
    uint32_t length;
} Histogram;

void histogram_clear(Histogram *histogram);
void histogram_widen(Histogram *histogram, uint32_t number);
void histogram_merge(Histogram *histogram, const Histogram *other);

uint64_t histogram_count(const Histogram *histogram);

/* The least value that belongs in bins[index]. */
uint64_t histogram_bin_floor(const Histogram *histogram, uint32_t index);

/* The mean of the bin that holds the median, so exact where most values are equal. 0 if empty. */
uint64_t histogram_typical(const Histogram *histogram);

/* The sum of all values, with the greatest `outlier_count` lowered to the level of the next ones. */
uint64_t histogram_robust_sum(const Histogram *histogram, uint64_t outlier_count);

static inline Bin *histogram_bin(Histogram *histogram, uint32_t number)
{
    if (__builtin_expect(number - histogram->first >= histogram->length, 0))
        histogram_widen(histogram, number);
    return &histogram->bins[number - histogram->first];
}

static inline void histogram_add(Histogram *histogram, uint64_t value, uint64_t count)
{
    Bin *bin = histogram_bin(histogram, 64 - (uint32_t)__builtin_clzll(value | 1) - !value);
    bin->count += count;
    bin->sum += value * count;
}
