/*
 * Which pages of its large blocks the program wrote to. A second reader runs one page reading ahead. A block
 * that is live at that reading is touched where the reading finds it resident. For one that is gone by then,
 * nothing is certain: it is touched as far as the kernel's high-water mark of RSS allows.
 */
#pragma once

#include "analyzer/log/log_reader.h"
#include "analyzer/simulate/step_queue.h"

typedef struct Touches Touches;

/* Borrows all its arguments, and adds STEP_SEEK and STEP_TOUCH to the queue. */
Touches *touches_new(LogFile *file, uint32_t process, StackTable *stacks, StepQueue *queue);
void touches_free(Touches *touches);

static inline bool touches_concern(const Event *birth)
{
    return birth->size_bytes >= STEP_LARGE_BYTES && !(birth->address & RAW_ADDRESS_REPORTED);
}

/* After each allocation that touches_concern(). Its first `written_bytes` came with it through realloc. */
void touches_add_block(Touches *touches, uint32_t slot, const Event *birth, uint64_t written_bytes);

/* Before such a block is freed or reallocated. Returns how much of its start has been written. */
uint64_t touches_remove_block(Touches *touches, uint64_t address);

/* Small blocks use up the room beneath the high-water mark too. */
void touches_note_small(Touches *touches, int64_t change_bytes);

/* So do the program's mappings. Returns how much of a new one is resident by the next reading. */
uint64_t touches_note_mapping(Touches *touches, const Mapping *mapping);

/* At each reading that has pages. */
void touches_pass_reading(Touches *touches);
