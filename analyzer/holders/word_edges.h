/* Which edge a word makes, and whether that is weak. They are inline for the scan's loop, which alone uses
 * them. */
#pragma once

#include "analyzer/holders/block_index.h"
#include "analyzer/holders/likely_pointers.h"
#include "analyzer/holders/pointer_graph.h"

enum { SMALL_INTEGER = 1 << 20, BUFFER_NEIGHBOURS = 2 };

static inline bool is_next_header(bool has_chunk_headers, const IndexedBlock *block, uint64_t word)
{
    return has_chunk_headers && word % 16 == 0 && word > block->address &&
           word + sizeof word >= indexed_block_end(block);
}

/*
 * An int that is stored over the low half of an old pointer, as before a struct's padding, leaves an address
 * next to a multiple of 4 GiB. Most programs have such words, and a large block may well lie there.
 */
static inline bool is_half_overwritten(const IndexedBlock *block, uint64_t word)
{
    return (uint32_t)(word + SMALL_INTEGER) < 2 * SMALL_INTEGER && block->size_bytes >= 2 * SMALL_INTEGER &&
           word != block->address;
}

/* Bits above an address may be a tag, as in a boxed NaN, or the word may be no pointer at all. */
static inline Edge edge_into(BlockIndex *index, bool has_chunk_headers, uint64_t word)
{
    uint64_t address = word & BLOCK_FIELD_MAX(POINTER_ADDRESS_BITS);
    uint32_t block = block_index_find(index, address);
    if (block == BLOCK_NONE)
        return EDGE_NONE;
    const IndexedBlock *target = &index->blocks[block];
    return address != word || is_next_header(has_chunk_headers, target, word) ||
                   is_half_overwritten(target, word)
               ? block | EDGE_WEAK
               : block;
}

/*
 * Where blocks have no headers, the end of a buffer is the start of the next block. A vector or a FILE keeps
 * it beside the buffer's start and a place within. Its start alone says nothing: a table of blocks has that
 * too.
 */
static inline bool is_end_of_buffer(const BlockIndex *index, uint32_t block, const uint64_t *pointer)
{
    const IndexedBlock *before = &index->blocks[block - (block > 0)];
    if (*pointer != indexed_block_end(before))
        return false;
    bool has_start = false;
    unsigned within_count = 0;
    for (int i = -BUFFER_NEIGHBOURS; i <= BUFFER_NEIGHBOURS; i++) {
        has_start |= pointer[i] == before->address;
        within_count += i && pointer[i] - before->address <= before->size_bytes;
    }
    return has_start && within_count > 1;
}

/* The allocator's lists point to headers, and some of its pointers outlive the chunks that they meant. */
static inline Edge doubt_allocator(bool has_chunk_headers, const IndexedBlock *block, Edge edge,
                                   uint64_t word)
{
    if (is_next_header(has_chunk_headers, block, word))
        return EDGE_NONE;
    return word != block->address && word % 16 == 0 ? edge | EDGE_WEAK : edge;
}
