/* Fills in a point's parts, and its lines' resident bytes, so that they add up to its RSS. */
#pragma once

#include "analyzer/rss/page_census.h"

/* What one split hands on to the next. Starts as all zeroes. */
typedef struct {
    uint64_t module_bytes;          /* file-backed RSS that is not of the program's own mappings */
    uint64_t unlisted_shared_bytes; /* shared memory that is not known as such by its name */
    double read_share; /* of the listed pages of mappings and large blocks, how much was only read */
    /* As of the last census: */
    bool has_census;
    uint64_t parts[PART_COUNT];
    uint64_t live_bytes;
    uint64_t live_blocks;
    GArray *lines; /* LinePages */
} RssSplit;

typedef struct {
    RssPoint *point;      /* with its live figures */
    const GArray *pieces; /* of the last reading that had pages */
    uint64_t anonymous_bytes;
    bool are_pieces_new; /* that is this point's reading */
    bool has_exact_files;
    StaticData static_data;            /* of the same reading as the pieces */
    const SampledLoans *sampled_loans; /* may be NULL */
} SplitInput;

/* Carries the last census on. Returns false if the heap has plainly changed its make-up since. */
bool rss_split_estimate(RssSplit *split, const SplitInput *input);

/* Takes a census, and gives it to the point. It may follow an estimate of the same point. */
void rss_split_measure(RssSplit *split, const SplitInput *input, const CensusInput *census);

void rss_split_clear(RssSplit *split);
