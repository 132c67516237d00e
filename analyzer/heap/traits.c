/* Encodes traits, and deals them out so that the shares add up exactly. */
#include "analyzer/heap/traits.h"

#include "analyzer/base/arrays.h"
#include "preload/format/varint.h"

#include <math.h>
#include <string.h>

enum { BIN_COUNT = 65 };

static void put_histogram(GByteArray *traits, const Histogram *histogram)
{
    varint_append(traits, histogram->first);
    varint_append(traits, histogram->length);
    for (uint32_t i = 0; i < histogram->length; i++) {
        varint_append(traits, histogram->bins[i].count);
        varint_append(traits, histogram->bins[i].sum);
    }
}

static void put_growth(GByteArray *traits, const Growth *growth)
{
    const uint64_t numbers[] = {growth->chains,       growth->steps,       growth->doubling_steps,
                                growth->small_steps,  growth->first_bytes, growth->largest_bytes,
                                growth->largest_tick, growth->copied_bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        varint_append(traits, numbers[i]);
}

static void put_real(GByteArray *traits, double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    varint_append(traits, bits);
}

void traits_write(GByteArray *traits, const Figures *figures, const Details *details)
{
    guint start = traits->len;
    varint_append(traits, figures->max_live_bytes);
    varint_append(traits, figures->lifetime_ticks);
    put_histogram(traits, &details->sizes);
    put_histogram(traits, &details->lifetimes);
    put_histogram(traits, &details->durations);
    put_growth(traits, details_growth_of(details, GROWTH_BY_REALLOC));
    put_growth(traits, details_growth_of(details, GROWTH_BY_MOVE));
    varint_append(traits, details->undershoot_ns);
    varint_append(traits, details->timed_calls);
    varint_append(traits, details->aligned_calls);
    varint_append(traits, details->alignment_bytes);
    put_real(traits, details->calls_variance);
    put_real(traits, details->bytes_variance);
    while (traits->len > start && !traits->data[traits->len - 1])
        traits->len--;
}

/* The part of a track's calls from `from` to `to`, which run from 0 to 1. */
typedef struct {
    const uint8_t *cursor;
    const uint8_t *end;
    double from;
    double to;
} Share;

static uint64_t take(Share *share)
{
    uint64_t number = 0;
    varint_read(&share->cursor, share->end, &number);
    return number;
}

static uint64_t part_between(uint64_t amount, double from, double to)
{
    return amount_scaled(amount, to) - amount_scaled(amount, from);
}

static uint64_t take_part(Share *share)
{
    return part_between(take(share), share->from, share->to);
}

/* A bin's sum goes with its count, so that its mean stays. */
static void add_histogram(Histogram *histogram, Share *share)
{
    uint64_t number = take(share);
    for (uint64_t left = take(share); left && number < BIN_COUNT; left--, number++) {
        uint64_t count = take(share);
        uint64_t sum = take(share);
        uint64_t before = amount_scaled(count, share->from);
        uint64_t after = amount_scaled(count, share->to);
        if (after == before)
            continue;
        Bin *bin = histogram_bin(histogram, (uint32_t)number);
        bin->count += after - before;
        bin->sum += part_between(sum, amount_share(before, count), amount_share(after, count));
    }
}

/* The first step starts a chain, however small its share of the steps is. */
static uint64_t chains_until(uint64_t chains, double share_of_steps)
{
    return share_of_steps > 0 ? MAX(amount_scaled(chains, share_of_steps), 1) : 0;
}

static void add_growth(Details *details, GrowthKind kind, Share *share, uint64_t offset_ticks)
{
    uint64_t chains = take(share);
    uint64_t steps = take(share);
    Share of_steps = {.from = amount_share(amount_scaled(steps, share->from), steps),
                      .to = amount_share(amount_scaled(steps, share->to), steps)};
    Growth part = {.chains = chains_until(chains, of_steps.to) - chains_until(chains, of_steps.from),
                   .steps = part_between(steps, share->from, share->to)};
    part.doubling_steps = part_between(take(share), of_steps.from, of_steps.to);
    part.small_steps = part_between(take(share), of_steps.from, of_steps.to);
    part.first_bytes = take(share);
    part.largest_bytes = take(share);
    part.largest_tick = take(share) + offset_ticks;
    part.copied_bytes = part_between(take(share), of_steps.from, of_steps.to);
    if (part.steps)
        growth_merge(details_open_growth(details, kind), &part);
}

static double take_real_part(Share *share)
{
    uint64_t bits = take(share);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return isfinite(number) && number > 0 ? number * (share->to - share->from) : 0;
}

void traits_add_share(Figures *figures, Details *details, const Turnover *turnover, TraitsFrame frame)
{
    uint64_t calls = turnover->earlier_calls + turnover->calls;
    Share share = {turnover->traits, turnover->traits + turnover->traits_bytes,
                   amount_share(turnover->earlier_calls, turnover->all_calls),
                   amount_share(calls, turnover->all_calls)};
    uint64_t max_live_bytes = take(&share);
    if (frame.is_past_whole && calls == turnover->all_calls)
        figures->max_live_bytes = MAX(figures->max_live_bytes, max_live_bytes);
    figures->lifetime_ticks += take_part(&share);
    if (!details)
        return;
    add_histogram(&details->sizes, &share);
    add_histogram(&details->lifetimes, &share);
    add_histogram(&details->durations, &share);
    add_growth(details, GROWTH_BY_REALLOC, &share, frame.offset_ticks);
    add_growth(details, GROWTH_BY_MOVE, &share, frame.offset_ticks);
    details->undershoot_ns += take_part(&share);
    details->timed_calls += take_part(&share);
    details->aligned_calls += take_part(&share);
    uint64_t alignment_bytes = take(&share);
    details->alignment_bytes = MAX(details->alignment_bytes, alignment_bytes);
    details->calls_variance += take_real_part(&share);
    details->bytes_variance += take_real_part(&share);
}
