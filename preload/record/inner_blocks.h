/*
 * In a sampled run, both a reported block and the one around it are seldom drawn, and a reader that knows
 * only one of them would count their bytes twice. So the first blocks that are reported inside a sample are
 * recorded too. This keeps only hints: the reader checks each against the blocks that are live.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For each block that a sampled run records. */
void inner_blocks_expect(uintptr_t address, size_t size);

/*
 * These take the address of a reported block as a log has it, and add its level. The first is for a new
 * block, which must be recorded if it gets one. The second is for the innermost of those that start there.
 */
uintptr_t inner_blocks_name_new(uintptr_t address, size_t size);
uintptr_t inner_blocks_name_live(uintptr_t address);
