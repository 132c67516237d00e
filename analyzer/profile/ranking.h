/* Picks and orders the rows of a profile. */
#pragma once

#include "analyzer/profile/profile.h"

typedef enum {
    SORT_CALLS,
    SORT_BYTES,
    SORT_PEAK,
    SORT_MAX_LIVE,
    SORT_LIVE,
    SORT_SIZE,
    SORT_LIFETIME,
    SORT_SHORT_LIVED,
    SORT_GROWTH,
    SORT_TIME,
    SORT_MIXED, /* picks the rows that matter most by calls, bytes or peak, and orders them by calls */
} SortKey;

typedef struct {
    SortKey sort;
    bool is_inclusive; /* rank by inclusive figures where a key has them */
    bool has_callers;  /* keep rows that allocate nothing themselves; implied by is_inclusive */
    size_t top;        /* 0 for all */
} Ranking;

/* The name that --sort takes; NULL for SORT_MIXED. */
const char *sort_key_name(SortKey key);
bool sort_key_parse(const char *text, SortKey *key);

uint64_t row_value(const Row *row, SortKey key, bool is_inclusive);

/* The chosen rows of one kind, greatest first. `row_count` is how many there were to choose from. */
GPtrArray *profile_rank_rows(const Profile *profile, GroupKind kind, const Ranking *ranking,
                             size_t *row_count);
