/* Packs a buffer of raw events into a chunk's payload. */
#pragma once

#include "preload/format/events.h"

enum { ENCODER_MEMORY_BYTES = 3 << 20, ENCODER_SCRATCH_BYTES = 5 << 20 };

typedef struct {
    const void *data;
    size_t size_bytes;
} Packed;

/*
 * `memory` starts zeroed and is the encoder's from then on; the result lies in it, until the next call.
 * Calls neither malloc nor the kernel.
 */
Packed encoder_pack(void *memory, void *scratch, const RawBuffer *buffer);
