/* Sorts rows, in an order that does not depend on the order of the events. */
#include "analyzer/profile/ranking.h"

#include "analyzer/profile/attribution.h"

const char *sort_key_name(SortKey key)
{
    static const char *const names[] = {"calls",    "bytes",       "peak",   "max-live", "live", "size",
                                        "lifetime", "short-lived", "growth", "time",     NULL};
    return names[key];
}

bool sort_key_parse(const char *text, SortKey *key)
{
    /* A key may also be spelled as its column or its JSON field. */
    static const struct {
        const char *name;
        SortKey key;
    } aliases[] = {{"at-peak", SORT_PEAK},
                   {"peak-bytes", SORT_PEAK},
                   {"max-live-bytes", SORT_MAX_LIVE},
                   {"at-exit", SORT_LIVE},
                   {"live-at-exit", SORT_LIVE},
                   {"live-at-exit-bytes", SORT_LIVE},
                   {"short", SORT_SHORT_LIVED},
                   {"short-lived-calls", SORT_SHORT_LIVED}};
    char name[32];
    g_strlcpy(name, text, sizeof name);
    g_strdelimit(name, "_ ", '-');
    *key = SORT_CALLS;
    while (*key < SORT_MIXED && g_ascii_strcasecmp(name, sort_key_name(*key)) != 0)
        ++*key;
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_ascii_strcasecmp(name, aliases[i].name) == 0)
            *key = aliases[i].key;
    return *key != SORT_MIXED;
}

uint64_t row_value(const Row *row, SortKey key, bool is_inclusive)
{
    switch (key) {
    case SORT_MIXED:
    case SORT_CALLS:
        return is_inclusive ? row->inclusive.calls : row->self.calls;
    case SORT_BYTES:
        return is_inclusive ? row->inclusive.bytes : row->self.bytes;
    case SORT_PEAK:
        return is_inclusive ? row->inclusive.peak_bytes : row->self.peak_bytes;
    case SORT_LIVE:
        return is_inclusive ? row->inclusive.live_bytes : row->self.live_bytes;
    case SORT_MAX_LIVE:
        return row->self.max_live_bytes;
    case SORT_SIZE:
        return histogram_typical(&row->details.sizes);
    case SORT_LIFETIME:
        return histogram_typical(&row->details.lifetimes);
    case SORT_SHORT_LIVED:
        return row->self.short_lived_calls;
    case SORT_GROWTH: {
        const Growth *growth = details_growth(&row->details);
        return growth ? growth->steps : 0;
    }
    case SORT_TIME: {
        uint64_t duration_ns = 0;
        return details_allocator_ns(&row->details, &duration_ns) ? duration_ns : 0;
    }
    }
    return 0;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_places(const Row *a, const Row *b)
{
    if (!a->location || !b->location)
        return a->location || b->location ? COMPARE(!a->location, !b->location)
                                          : COMPARE(a->thread, b->thread);
    int order = COMPARE(a->location->code_class, b->location->code_class);
    if (!order)
        order = g_strcmp0(a->location->file, b->location->file);
    if (!order)
        order = COMPARE(a->location->line, b->location->line);
    return order ? order : strcmp(a->location->function, b->location->function);
}

static int compare_rows(const void *first, const void *second, void *data)
{
    const Row *a = *(const Row *const *)first;
    const Row *b = *(const Row *const *)second;
    const Ranking *ranking = data;
    const SortKey keys[] = {ranking->sort, SORT_BYTES, SORT_CALLS};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        uint64_t of_a = row_value(a, keys[i], ranking->is_inclusive);
        uint64_t of_b = row_value(b, keys[i], ranking->is_inclusive);
        if (of_a != of_b)
            return COMPARE(of_b, of_a);
    }
    int order = COMPARE(b->inclusive.calls, a->inclusive.calls);
    return order ? order : compare_places(a, b);
}

/* The row's greatest share of the calls, the bytes or the peak. */
static double prominence(const Row *row, const Figures *whole, bool is_inclusive)
{
    const SortKey keys[] = {SORT_CALLS, SORT_BYTES, SORT_PEAK};
    const uint64_t sums[] = {whole->calls, whole->bytes, whole->peak_bytes};
    double share = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        share = MAX(share, (double)row_value(row, keys[i], is_inclusive) / (double)MAX(sums[i], 1));
    return share;
}

typedef struct {
    const Row *row;
    double score;
} Scored;

static int compare_scores(const void *first, const void *second)
{
    return COMPARE(((const Scored *)second)->score, ((const Scored *)first)->score);
}

/* Keeps the leader by each of calls, bytes and peak, then the most prominent of the rest. */
static void keep_prominent(GPtrArray *rows, const Figures *whole, const Ranking *ranking)
{
    g_autoptr(GArray) scored = g_array_sized_new(FALSE, FALSE, sizeof(Scored), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        Scored entry = {rows->pdata[i], prominence(rows->pdata[i], whole, ranking->is_inclusive)};
        g_array_append_val(scored, entry);
    }
    for (SortKey key = SORT_CALLS; key <= SORT_PEAK; key++) {
        guint leader = 0;
        for (guint i = 1; i < rows->len; i++)
            if (row_value(rows->pdata[i], key, ranking->is_inclusive) >
                row_value(rows->pdata[leader], key, ranking->is_inclusive))
                leader = i;
        g_array_index(scored, Scored, leader).score += 16 >> key;
    }
    g_array_sort(scored, compare_scores);
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < ranking->top; i++)
        g_ptr_array_add(rows, (void *)g_array_index(scored, Scored, i).row);
}

GPtrArray *profile_rank_rows(const Profile *profile, GroupKind kind, const Ranking *ranking,
                             size_t *row_count)
{
    GPtrArray *rows = g_ptr_array_new();
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        Row *row = profile_row(profile, id);
        bool has_self = row->self.calls || row->self.max_live_bytes;
        bool has_inclusive = row->inclusive.calls || row->inclusive.peak_bytes || row->inclusive.live_bytes;
        if (row->kind == kind &&
            (has_self || (has_inclusive && (ranking->is_inclusive || ranking->has_callers))))
            g_ptr_array_add(rows, row);
    }
    *row_count = rows->len;
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)ranking);
    if (!ranking->top || ranking->top >= rows->len)
        return rows;
    if (ranking->sort == SORT_MIXED) {
        keep_prominent(rows, &profile->selected, ranking);
        g_ptr_array_sort_with_data(rows, compare_rows, (void *)ranking);
    }
    g_ptr_array_set_size(rows, (int)ranking->top);
    return rows;
}
