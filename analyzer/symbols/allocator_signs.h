/* What a module's file, or a stack, shows of allocators that the recorder may have missed. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

typedef enum { GLOBAL_UNTOLD, GLOBAL_SYSTEM, GLOBAL_OTHER } RustGlobalAllocator;

typedef struct {
    bool holds[ALLOCATOR_COUNT]; /* by place in the table of allocators */
    const Allocator *inlined;    /* one whose entry points were copied into their callers; or NULL */
    bool is_stripped;
    Language language;
    RustGlobalAllocator global;
} AllocatorSigns;

/* All false for a file that cannot be read, or that is an allocator's own shared library. */
AllocatorSigns allocator_signs_read(Symbolizer *symbolizer, const Module *module);

/* Whether Rust's global allocator is among the few innermost frames. */
bool allocator_signs_is_inside_global(Symbolizer *symbolizer, StackId stack);

/* Whether the program's own module makes this call, other than where Rust's std bypasses the global one. */
bool allocator_signs_may_be_global(Symbolizer *symbolizer, StackId stack);
