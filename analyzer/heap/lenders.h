/*
 * The allocator's blocks by address, so that a block reported through heapprof.h can be found inside one.
 * That one lends it the bytes, which then count once. Only a heap with reported blocks pays for this.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LEAST_LENDER_BYTES = 64 };

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t lent_bytes;
    bool is_pool; /* it has lent half of its bytes at once, so the rest is taken for free space */
} Lender;

/* Bytes that the lender at an address has just lent, or got back. */
typedef struct {
    uint64_t address;
    uint64_t bytes;
    bool is_lending;
} Loan;

typedef GTree Lenders;

Lenders *lenders_new(void);
void lenders_free(Lenders *lenders);

/* All three pass over a reported block, and over one that is too small. They then give NULL. */
Lender *lenders_add(Lenders *lenders, uint64_t address, uint64_t size_bytes);
void lenders_remove(Lenders *lenders, uint64_t address, uint64_t size_bytes);
const Lender *lenders_find_own(Lenders *lenders, uint64_t address, uint64_t size_bytes);

/* The one that holds all of a reported block. NULL if there is none, or if the block is not reported. */
Lender *lenders_find_around(Lenders *lenders, uint64_t address, uint64_t size_bytes);
