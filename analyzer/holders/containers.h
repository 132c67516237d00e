/* How much of its buffer a container uses, from the words around its pointer to that buffer. */
#pragma once

#include "analyzer/holders/block_index.h"
#include "preload/format/scan.h"

/* What the stack of a block says that it may be the buffer of. */
typedef struct {
    ContainerKind kind;
    bool has_old_layout; /* rustc before 1.76 may have put a Vec's capacity after its pointer */
} ContainerGuess;

/* Two words must be readable before `pointer`, and three after it. */
enum { CONTAINER_WORDS_BEFORE = 2, CONTAINER_WORDS_AFTER = 3 };

/* Returns false unless the words fit both the container and the block. In doubt it gives the greater use. */
bool container_used_bytes(ContainerGuess guess, const uint64_t *pointer, const IndexedBlock *block,
                          uint64_t *used_bytes);

/* Whether what is in use lies at the buffer's start, so that any pointer beyond it is stale. */
static inline bool container_fills_from_start(ContainerKind kind)
{
    return kind == CONTAINER_VEC || kind == CONTAINER_VECTOR || kind == CONTAINER_STRING;
}
