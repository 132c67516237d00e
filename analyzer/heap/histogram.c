/* Growth of a histogram, and the figures drawn from it. */
#include "analyzer/heap/histogram.h"

#include <glib.h>

void histogram_clear(Histogram *histogram)
{
    g_free(histogram->bins);
    *histogram = (Histogram){0};
}

void histogram_widen(Histogram *histogram, uint32_t number)
{
    if (!histogram->length)
        histogram->first = number;
    uint32_t first = MIN(histogram->first, number);
    uint32_t length = MAX(histogram->first + histogram->length, number + 1) - first;
    Bin *bins = g_new0(Bin, length);
    for (uint32_t i = 0; i < histogram->length; i++)
        bins[histogram->first - first + i] = histogram->bins[i];
    g_free(histogram->bins);
    *histogram = (Histogram){bins, first, length};
}

void histogram_merge(Histogram *histogram, const Histogram *other)
{
    for (uint32_t i = 0; i < other->length; i++) {
        Bin *bin = histogram_bin(histogram, other->first + i);
        bin->count += other->bins[i].count;
        bin->sum += other->bins[i].sum;
    }
}

uint64_t histogram_count(const Histogram *histogram)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < histogram->length; i++)
        count += histogram->bins[i].count;
    return count;
}

uint64_t histogram_bin_floor(const Histogram *histogram, uint32_t index)
{
    uint32_t number = histogram->first + index;
    return number ? (uint64_t)1 << (number - 1) : 0;
}

uint64_t histogram_typical(const Histogram *histogram)
{
    uint64_t half = histogram_count(histogram) / 2;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < histogram->length; i++) {
        const Bin *bin = &histogram->bins[i];
        seen += bin->count;
        if (bin->count && seen > half)
            return (bin->sum + bin->count / 2) / bin->count;
    }
    return 0;
}

uint64_t histogram_robust_sum(const Histogram *histogram, uint64_t outlier_count)
{
    uint64_t sum = 0;
    uint64_t lowered = 0;
    for (uint32_t i = histogram->length; i-- > 0;) {
        const Bin *bin = &histogram->bins[i];
        if (!bin->count)
            continue;
        if (!sum && lowered + bin->count <= outlier_count) {
            lowered += bin->count;
        } else {
            sum += bin->sum + lowered * (bin->sum / bin->count);
            lowered = 0;
        }
    }
    return sum;
}
