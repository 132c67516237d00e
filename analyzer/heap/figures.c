/* Sums of figures, and the estimates drawn from them. */
#include "analyzer/heap/figures.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/thresholds.h"

#include <math.h>

void figures_add(Figures *figures, const Figures *other)
{
    figures->calls += other->calls;
    figures->bytes += other->bytes;
    figures->live_bytes += other->live_bytes;
    figures->live_blocks += other->live_blocks;
    figures->max_live_bytes = MAX(figures->max_live_bytes, other->max_live_bytes);
    figures->short_lived_calls += other->short_lived_calls;
    figures->lifetime_ticks += other->lifetime_ticks;
    figures->peak_bytes += other->peak_bytes;
    figures->peak_blocks += other->peak_blocks;
}

void growth_add_step(Growth *growth, uint64_t old_bytes, uint64_t new_bytes, uint64_t tick, bool is_first,
                     bool has_moved)
{
    if (!growth->steps || old_bytes < growth->first_bytes)
        growth->first_bytes = old_bytes;
    if (new_bytes > growth->largest_bytes) {
        growth->largest_bytes = new_bytes;
        growth->largest_tick = tick;
    }
    growth->chains += is_first || !growth->steps;
    growth->steps++;
    growth->doubling_steps += new_bytes * 16 >= old_bytes * DOUBLING_SIXTEENTHS;
    growth->small_steps += new_bytes * 16 < old_bytes * SMALL_STEP_SIXTEENTHS;
    growth->copied_bytes += has_moved ? old_bytes : 0;
}

void growth_merge(Growth *growth, const Growth *other)
{
    if (!other->steps)
        return;
    growth->first_bytes = growth->steps ? MIN(growth->first_bytes, other->first_bytes) : other->first_bytes;
    if (other->largest_bytes > growth->largest_bytes ||
        (other->largest_bytes == growth->largest_bytes && other->largest_tick < growth->largest_tick))
        growth->largest_tick = other->largest_tick;
    growth->largest_bytes = MAX(growth->largest_bytes, other->largest_bytes);
    /* Steps whose buffer began to grow before the range are a chain too. */
    growth->chains = MAX(growth->chains + other->chains, 1);
    growth->steps += other->steps;
    growth->doubling_steps += other->doubling_steps;
    growth->small_steps += other->small_steps;
    growth->copied_bytes += other->copied_bytes;
}

void details_add_sample(Details *details, uint64_t blocks, uint64_t size_bytes)
{
    double variance = (double)blocks * (double)(blocks - 1);
    details->calls_variance += variance;
    details->bytes_variance += variance * (double)size_bytes * (double)size_bytes;
}

uint64_t estimate_error(double variance)
{
    double error = 1.96 * sqrt(variance);
    return error < 0x1p62 ? (uint64_t)error : (uint64_t)1 << 62;
}

void waste_add(Waste *waste, const Waste *other)
{
    waste->lost_bytes += other->lost_bytes;
    waste->lost_blocks += other->lost_blocks;
    waste->unused_bytes += other->unused_bytes;
    waste->duplicate_bytes += other->duplicate_bytes;
}

void details_merge(Details *details, const Details *other)
{
    waste_add(&details->waste, &other->waste);
    details->calls_variance += other->calls_variance;
    details->bytes_variance += other->bytes_variance;
    histogram_merge(&details->sizes, &other->sizes);
    histogram_merge(&details->lifetimes, &other->lifetimes);
    histogram_merge(&details->live_ages, &other->live_ages);
    histogram_merge(&details->durations, &other->durations);
    for (GrowthKind kind = 0; other->growths && kind < GROWTH_KIND_COUNT; kind++)
        growth_merge(details_open_growth(details, kind), &other->growths[kind]);
    details->undershoot_ns += other->undershoot_ns;
    details->timed_calls += other->timed_calls;
    details->start_live_bytes += other->start_live_bytes;
    details->has_growing_stack |= other->has_growing_stack;
    details->aligned_calls += other->aligned_calls;
    details->alignment_bytes = MAX(details->alignment_bytes, other->alignment_bytes);
}

void details_clear(Details *details)
{
    histogram_clear(&details->sizes);
    histogram_clear(&details->lifetimes);
    histogram_clear(&details->live_ages);
    histogram_clear(&details->durations);
    g_clear_pointer(&details->growths, g_free);
}

const Growth *details_growth_of(const Details *details, GrowthKind kind)
{
    static const Growth none;
    return details->growths ? &details->growths[kind] : &none;
}

/*
 * The log shows only that a larger block came and a smaller one went, and not that one was copied to the
 * other.
 */
static bool are_moves_evident(const Details *details)
{
    const Growth *moved = details_growth_of(details, GROWTH_BY_MOVE);
    /* Blocks of mixed sizes that replace one another look like a move now and then; a vector always does. */
    bool is_regular = amount_share(moved->steps, histogram_count(&details->sizes)) >= REGULAR_SHARE;
    /* Any two objects can look like one step. It takes further steps, or code that is known to grow. */
    return is_regular &&
           ((double)moved->steps >= LEAST_MOVES * (double)moved->chains || details->has_growing_stack);
}

const Growth *details_growth(const Details *details)
{
    const Growth *reallocated = details_growth_of(details, GROWTH_BY_REALLOC);
    const Growth *moved = details_growth_of(details, GROWTH_BY_MOVE);
    if (moved->steps > reallocated->steps && are_moves_evident(details))
        return moved;
    return reallocated->steps ? reallocated : NULL;
}

bool details_allocator_ns(const Details *details, uint64_t *duration_ns)
{
    if (details->timed_calls < LEAST_TIMED_CALLS)
        return false;
    /* One preempted call would outweigh all the rest, so at least one call's weight counts as outlying. */
    uint64_t weight = histogram_count(&details->durations);
    uint64_t outliers = MAX(amount_scaled(weight, PREEMPTED_SHARE), 2 * weight / details->timed_calls);
    uint64_t sum_ns = histogram_robust_sum(&details->durations, outliers);
    *duration_ns = sum_ns - MIN(sum_ns, details->undershoot_ns);
    return true;
}
