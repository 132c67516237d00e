/* Holds a run against budgets and a baseline, and finds the lines behind each failure. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/compare/leaks.h"

/* A growth limit counts in millionths of a percent, so that 10% more passes a limit of 10% exactly. */
#define GROWTH_PER_PERCENT UINT64_C(1000000)

typedef struct {
    bool has_budget[RUN_FIGURE_COUNT];
    uint64_t budgets[RUN_FIGURE_COUNT];    /* for the whole run */
    uint64_t iterations;                   /* 0 unless calls and bytes are wanted for each of so many */
    double budgets_each[RUN_FIGURE_COUNT]; /* those two, as they were given */
    uint64_t max_growth;                   /* applies if there is a comparison */
    GPtrArray *forbidden;                  /* verdicts; may be NULL */
    const Leaks *lost;                     /* NULL unless they are forbidden */
    bool allows_incomplete;
} Rules;

/* A level, such as a peak, is not shared out among iterations. */
static inline uint64_t rules_iterations_of(const Rules *rules, Figure figure)
{
    return figure == FIGURE_CALLS || figure == FIGURE_BYTES ? rules->iterations : 0;
}

typedef enum { RULE_COMPLETE, RULE_BUDGET, RULE_GROWTH, RULE_LEAKS, RULE_VERDICT, RULE_LOST } RuleKind;

typedef struct {
    const DigestLine *line;
    uint64_t amount; /* in the outcome's figure; for growth, the rise */
    uint64_t blocks; /* of a leak */
    bool is_new;
} Culprit;

typedef struct {
    RuleKind kind;
    bool has_passed;
    Figure figure;
    uint64_t value;
    uint64_t limit;      /* the most that passes */
    uint64_t iterations; /* RULE_BUDGET: by which the value and the amounts are to be divided; or 0 */
    double limit_each;
    uint64_t baseline;   /* RULE_GROWTH */
    uint64_t blocks;     /* RULE_LEAKS and RULE_LOST */
    const char *reason;  /* RULE_COMPLETE: as from caveats_shortfall; RULE_VERDICT: the forbidden one;
                            RULE_LOST: why it is unknown, or NULL */
    const char *process; /* RULE_BUDGET: the one that has the value; may be NULL */
    GArray *culprits;    /* Culprit, the greatest first; empty if it passed */
} Outcome;

/* Borrows all that it was made from. */
typedef struct {
    const Digest *run;
    const Comparison *comparison; /* NULL without a baseline */
    uint64_t max_growth;
    GArray *outcomes; /* Outcome */
    guint failure_count;
    GPtrArray *notes; /* sentences, which it frees */
} Gate;

/* `run` is made from logs, and `comparison` ends in `run`. It and `leaks` may be NULL, for no such rule. */
Gate *gate_judge(const Rules *rules, const Digest *run, const Comparison *comparison, const Leaks *leaks);
void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)
