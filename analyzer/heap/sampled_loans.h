/*
 * Loans in a sampled log, where the block around a reported one is seldom known. Once a recorded block of one
 * line is seen inside one of another, the two lines are a pool. What the pool's reported samples stand for is
 * then lent by its other samples, whichever have room. The recorder sees to it that this is seen early; see
 * RAW_ADDRESS_LEVELS.
 */
#pragma once

#include "analyzer/heap/lenders.h"

typedef struct SampledLoans SampledLoans;

typedef struct {
    Block block;
    uint64_t weight_bytes; /* that it stands for, loans included */
    uint32_t line;
} LoanSample;

/* Borrows the lenders, and keeps them up to date. */
SampledLoans *sampled_loans_new(Lenders *lenders);
void sampled_loans_free(SampledLoans *loans);

/* These take any block. */
void sampled_loans_add(SampledLoans *loans, LoanSample sample);
void sampled_loans_remove(SampledLoans *loans, LoanSample sample);

/* Makes one more change that the last of those calls for, and returns false if there is none. */
bool sampled_loans_settle(SampledLoans *loans, Loan *change);

/* Whether a line has only lenders, which have lent half of their bytes at once, so the rest is free space. */
bool sampled_loans_is_pool(const SampledLoans *loans, uint32_t row);
