/* What retention and fragmentation both say of free space. The caller frees each result. */
#pragma once

#include "analyzer/diagnose/allocator_setup.h"
#include "analyzer/diagnose/evidence.h"

/*
 * That of the allocator from which a line's blocks come. The line must be in the census; ROW_NONE stands for
 * its lineless space.
 */
AllocatorSetup free_space_setup(const Evidence *evidence, RowId row);

/*
 * A clause that tells how to have empty pages given back, such as "call malloc_trim(0) after the frees". It
 * is NULL if the allocator is unknown, or is set to give them back at once.
 */
char *free_space_release_advice(const AllocatorSetup *setup, const Row *row);

/* What will not help against gaps between live blocks; or NULL. */
const char *free_space_futile(const Evidence *evidence, const Allocator *allocator, bool is_thinned);

/*
 * Whether a line of glibc's left `gap_bytes` free because its blocks are aligned. glibc then looks for the
 * size and the alignment together, so the gap that one block leaves between others is too small for the next.
 */
bool free_space_is_from_alignment(const Evidence *evidence, RowId row, uint64_t gap_bytes);

/* For such a line: a clause on why, and one on what to do. */
char *free_space_alignment_reason(const Row *row);
char *free_space_alignment_advice(const char *blocks);

/* The alignment that most of a line's calls asked for, or else 0. */
uint64_t free_space_alignment_bytes(const Row *row);
