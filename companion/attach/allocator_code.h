/* Where, in a program that has malloc linked in, that allocator's code lies. */
#pragma once

#include "companion/attach/live_process.h"

typedef struct {
    uint64_t start;
    uint64_t end;
} CodeRange;

/*
 * Adds a CodeRange for each of its functions. Returns false if the program has no symbols, or they show no
 * allocator that we know. `file_path` is where its file can be opened.
 */
bool allocator_code_find(const LiveModule *program, const char *file_path, GArray *ranges);
