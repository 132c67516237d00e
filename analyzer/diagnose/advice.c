/* Chooses and words the advice on a line. */
#include "analyzer/diagnose/advice.h"

#include "analyzer/diagnose/evidence.h"

/* The line's level when it had the most resident, which is the fairest view of what it reserves. */
static LineLevel fullest_level(const Profile *profile, const Row *row)
{
    LineLevel fullest = {0};
    for (guint i = 0; i < profile_lead(profile)->rss_points->len; i++) {
        const RssPoint *point = rss_point_at(profile_lead(profile)->rss_points, i);
        for (guint j = 0; rss_point_is_exact(point) && j < point->lines->len; j++) {
            const LineLevel *line = &g_array_index(point->lines, LineLevel, j);
            if (line->resident_bytes >= fullest.resident_bytes && line->row == row->id &&
                !page_census_line(point->census, row->id).pool_bytes)
                fullest = *line;
        }
    }
    return fullest;
}

/* Only a block that readings saw for a good while, and that never filled, counts. */
static bool is_over_reserved(const Profile *profile, const Row *row)
{
    if (row->self.max_live_bytes < LARGE_BYTES ||
        histogram_typical(&row->details.lifetimes) * TICK_NS <
            amount_scaled(profile->end_ns - profile->start_ns, LITTLE_SHARE))
        return false;
    LineLevel line = fullest_level(profile, row);
    return line.live_bytes >= LARGE_BYTES &&
           line.resident_bytes < amount_scaled(line.live_bytes, LITTLE_SHARE);
}

static bool has_one_size(const Row *row)
{
    const Histogram *sizes = &row->details.sizes;
    uint64_t most = 0;
    for (uint32_t i = 0; i < sizes->length; i++)
        most = MAX(most, sizes->bins[i].count);
    return most >= amount_scaled(row->self.calls, 1 - SLIGHT_SHARE);
}

/* A buffer that doubles under steady growth takes its last step in the second half, wherever the run ends. */
static bool has_stopped_growing(const Profile *profile, const Growth *growth)
{
    return growth->largest_tick * TICK_NS <=
           profile->start_ns + (profile->end_ns - profile->start_ns) / THIRDS;
}

static AdviceKind choose_by_calls(const Profile *profile, const Row *row)
{
    const Growth *growth = details_growth(&row->details);
    if (growth && growth->steps >= amount_scaled(row->self.calls, LITTLE_SHARE)) {
        bool is_quadratic = growth->small_steps * 2 > growth->steps;
        if (growth->steps >= (is_quadratic ? MANY_SMALL_STEPS : MANY_STEPS))
            return ADVICE_RESERVE;
        return !is_quadratic && growth->steps >= LEAST_DOUBLINGS * growth->chains &&
                       has_stopped_growing(profile, growth)
                   ? ADVICE_HARMLESS
                   : ADVICE_NONE;
    }
    if (is_over_reserved(profile, row))
        return ADVICE_OVER_RESERVED;
    if (row->self.short_lived_calls >= MAX(MANY_CALLS, amount_scaled(row->self.calls, 1 - LEVEL_BAND)))
        return ADVICE_REUSE;
    uint64_t size_bytes = histogram_typical(&row->details.sizes);
    bool is_numerous = size_bytes && row->self.max_live_bytes / size_bytes >= MANY_CALLS;
    return row->self.calls >= MANY_BLOCKS && is_numerous && size_bytes <= POOLED_BYTES && has_one_size(row)
               ? ADVICE_POOL
               : ADVICE_NONE;
}

static bool is_much(const Row *row, uint64_t bytes)
{
    return bytes >= RSS_DRIFT_BYTES && bytes >= amount_scaled(row->self.max_live_bytes, LARGE_SHARE);
}

AdviceKind advice_choose(const Profile *profile, const Row *row)
{
    if (row->kind != GROUP_LINE || !row->self.calls)
        return ADVICE_NONE;
    AdviceKind kind = choose_by_calls(profile, row);
    const Waste *waste = &row->details.waste;
    /* Blocks that are lost should be freed, whatever they hold and wherever they come from. */
    if (is_much(row, waste->lost_bytes))
        return kind == ADVICE_POOL ? ADVICE_NONE : kind;
    if (kind != ADVICE_NONE && kind != ADVICE_HARMLESS)
        return kind;
    return is_much(row, waste->unused_bytes)      ? ADVICE_SHRINK
           : is_much(row, waste->duplicate_bytes) ? ADVICE_SHARE
                                                  : kind;
}

AdviceKind advice_choose_beside(const Profile *profile, const Row *row, const GArray *findings)
{
    AdviceKind kind = advice_choose(profile, row);
    for (guint i = 0; kind == ADVICE_HARMLESS && i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->row == row->id || finding->related_row == row->id)
            return ADVICE_NONE;
    }
    return kind;
}

const char *advice_in_language(const Row *row, const char *c, const char *cxx, const char *rust)
{
    Language language = row && row->location ? row->location->language : LANGUAGE_UNKNOWN;
    return language == LANGUAGE_RUST ? rust : language == LANGUAGE_CXX ? cxx : c;
}

static char *word_reuse(const Row *row)
{
    bool is_small = histogram_typical(&row->details.sizes) <= STACK_BYTES;
    return g_strdup(advice_in_language(row,
                                       is_small ? "use a buffer on the stack, or reuse one"
                                                : "allocate one buffer outside the loop and reuse it",
                                       is_small ? "reuse one object with clear(), or take a view"
                                                : "hoist it out of the loop and clear() it",
                                       is_small ? "borrow, or reuse one buffer with clear()"
                                                : "hoist it out of the loop and clear() it"));
}

/* The size that a fair share of a line's buffers reach. A few giants must not set the size of all. */
static uint64_t size_to_reserve(const Row *row)
{
    const Growth *growth = details_growth(&row->details);
    const Histogram *sizes = &row->details.sizes;
    uint64_t count = 0;
    for (uint32_t i = sizes->length; i-- > 0;) {
        count += sizes->bins[i].count;
        if (count > amount_scaled(growth->chains, SLIGHT_SHARE))
            return growth->largest_bytes / 2 < histogram_bin_floor(sizes, i)
                       ? growth->largest_bytes
                       : sizes->bins[i].sum / sizes->bins[i].count;
    }
    return growth->largest_bytes;
}

char *advice_text(const Profile *profile, const Row *row, AdviceKind kind)
{
    switch (kind) {
    case ADVICE_RESERVE:
        return g_strdup_printf("%s up to %s at the start%s",
                               advice_in_language(row, "allocate", "reserve()", "use with_capacity() for"),
                               label_bytes(size_to_reserve(row)).text,
                               details_growth(&row->details)->doubling_steps ? "" : ", or double the size");
    case ADVICE_REUSE:
        return word_reuse(row);
    case ADVICE_POOL:
        return g_strdup_printf("take these %s blocks from %s",
                               label_bytes(histogram_typical(&row->details.sizes)).text,
                               advice_in_language(row, "a pool", "a std::pmr pool", "a slab or an arena"));
    case ADVICE_OVER_RESERVED: {
        LineLevel line = fullest_level(profile, row);
        return g_strdup_printf("reserve less: only %s of %s was touched",
                               label_bytes(line.resident_bytes).text, label_bytes(line.live_bytes).text);
    }
    case ADVICE_HARMLESS:
        return g_strdup("harmless: so few steps cost next to nothing");
    case ADVICE_SHRINK:
        return g_strdup(advice_in_language(row, "ask for less", "shrink_to_fit()", "shrink_to_fit()"));
    case ADVICE_SHARE:
        return g_strdup(advice_in_language(row, "keep one copy of each value", "intern or share equal values",
                                           "intern equal values, or share them in an Arc"));
    case ADVICE_NONE:
        break;
    }
    return NULL;
}

const char *advice_kind_name(AdviceKind kind)
{
    static const char *const names[] = {NULL,       "reserve", "reuse", "pool", "over-reserved",
                                        "harmless", "shrink",  "share"};
    return names[kind];
}
