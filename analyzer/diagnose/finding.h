/* One reason why a process's RSS is what it is, in figures and in words. */
#pragma once

#include "analyzer/profile/holders.h"

typedef enum {
    CAUSE_FRAGMENTATION,
    CAUSE_RETENTION,
    CAUSE_NON_HEAP,
    CAUSE_BLOAT,
    CAUSE_LEAK,
    CAUSE_SPIKE,
    CAUSE_PLATEAU,
    CAUSE_CHURN,
    CAUSE_FAILURE,
    CAUSE_HEALTHY, /* only as a verdict */
    CAUSE_UNKNOWN, /* likewise: nothing was found, but the log cannot explain much of RSS */
} Cause;

typedef enum {
    URGENCY_MINOR, /* too small for a verdict, and listed only after one */
    URGENCY_NORMAL,
    URGENCY_GROWING, /* large and still growing, so it outranks what is constant */
    URGENCY_FATAL,
} Urgency;

enum { MOST_CALLERS = 3 };

/* The sentences hold names from the program: they are text, never markup. */
typedef struct {
    Cause cause;
    Urgency urgency;
    bool can_be_dropped;    /* the kernel can take these pages back at any time */
    bool is_of_pool;        /* its blocks are reported through heapprof.h, so no allocator can help */
    bool is_not_for_holder; /* of a leak: pruning what holds the blocks is no remedy */
    const Location *callers[MOST_CALLERS]; /* of the guilty stacks, innermost first; NULL past the last */
    uint32_t process;       /* indexes the profile's processes: the worst of those that have it */
    uint32_t process_count; /* how many have it; these two are set only in a Diagnosis */
    RowId row;              /* the line to change; ROW_NONE if no line is to blame */
    RowId related_row;      /* that left the gaps, holds the heap's top or raised a threshold; or ROW_NONE */
    uint64_t bytes;         /* the RSS that is due to the line; for churn or a failure, what it asked for */
    uint64_t error_bytes;   /* that is within this of the truth 19 times in 20; 0 unless it is from samples */
    uint64_t cause_bytes;   /* the same over all lines */
    uint64_t from_ns;       /* the stretch of time that shows it */
    uint64_t to_ns;
    Holder holder;         /* of the line's blocks; it has no steps if no scan tells */
    const char *mechanism; /* a fixed word, such as "thread-arenas"; see docs/diagnosis.md */
    char *summary;         /* one sentence on the process */
    char *evidence;        /* the line's figures */
    char *advice;          /* what to try */
    const char *futile;    /* what will not help; static, or NULL */
} Finding;

/* "fragmentation", "non-heap" and so on. */
const char *cause_name(Cause cause);

/* Orders findings, a failure and then the largest first. Churn's bytes are not resident, so it comes last. */
int finding_compare_sizes(const void *first, const void *second);

/* With sentences of its own. */
Finding finding_copy(const Finding *finding);

/* An array of Finding that frees their sentences. */
GArray *findings_new(void);
