/* Which of a process's allocators serves each stack, and which serves the most. */
#pragma once

#include "analyzer/heap/heap.h"

typedef struct {
    const Allocator *of_malloc;
    IdMap of_frame; /* a place in the table of allocators, plus one, for a caller of a linked-in one */
} AllocatorUse;

AllocatorUse allocator_use_make(const LogInfo *log);
void allocator_use_clear(AllocatorUse *use);

/* Takes a BATCH_LINKED_CALLER. */
void allocator_use_note(AllocatorUse *use, const StackTable *stacks, const Batch *batch);

const Allocator *allocator_use_find(const AllocatorUse *use, const StackTable *stacks, StackId stack);

/* The names, each with its version if that is known. The one that gave the most bytes is the first. */
char **allocator_use_list(const AllocatorUse *use, const LogInfo *log, const Heap *heap);

/* The name that a linked-in jemalloc has for MALLOC_CONF, or NULL. The caller frees it. */
char *allocator_use_jemalloc_variable(const LogInfo *log);
