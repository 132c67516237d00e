/*
 * The live blocks by address, so that a block reported through heapprof.h can be found inside another, be
 * that the allocator's or a reported one. That one lends it the bytes, which then count once. Only a heap
 * with reported blocks pays for this.
 */
#pragma once

#include "analyzer/heap/live_blocks.h"

#include <glib.h>

typedef struct {
    uint64_t address; /* as its Block has it */
    uint64_t start;
    uint64_t end;
    uint64_t lent_bytes;
    uint8_t depth; /* see lenders_depth_of() */
    bool is_pool;  /* it has lent half of its bytes at once, so the rest is taken for free space */
} Lender;

/* Bytes that the lender at an address has just lent, or got back. */
typedef struct {
    uint64_t address;
    uint64_t bytes;
    bool is_lending;
} Loan;

typedef struct Lenders Lenders;

Lenders *lenders_new(void);
void lenders_free(Lenders *lenders);

/* All three pass over a block that is too small, or too deep inside others. They then give NULL. */
Lender *lenders_add(Lenders *lenders, const Block *block);
void lenders_remove(Lenders *lenders, const Block *block);
Lender *lenders_find_own(const Lenders *lenders, const Block *block);

/*
 * The innermost that holds all of a reported block. NULL if there is none, or if the block is not reported.
 */
Lender *lenders_find_around(const Lenders *lenders, const Block *block);

/* 0 for a block of the allocator's. That of a reported one is higher, and above those of all around it. */
unsigned lenders_depth_of(const Lenders *lenders, const Block *block);

/* Whether any block around a reported one is no pool, and so counts as in use from end to end. */
bool lenders_cover(const Lenders *lenders, const Block *block);
