/*
 * Mappings of any part of the log, made with no descriptor and no right to open the file: mremap can copy a
 * shared mapping at a greater length, and its front can then be dropped.
 */
#pragma once

#include "preload/format/layout.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *pages; /* NULL if closed */
    uint64_t offset;
    size_t size_bytes;
} Window;

/* Maps at least [offset, offset + size_bytes), given an open window that starts at or before `offset`. */
bool window_open(Window *window, const Window *from, uint64_t offset, size_t size_bytes);

/* Closes `window` and puts `successor` in its place. */
void window_replace(Window *window, Window successor);

void window_close(Window *window);

/* Claims disk space for a range, so that a store to it cannot raise SIGBUS. */
LogStop window_claim(const Window *window, uint64_t offset, size_t size_bytes);

static inline bool window_holds(const Window *window, uint64_t offset, size_t size_bytes)
{
    return window->pages && offset >= window->offset &&
           offset + size_bytes <= window->offset + window->size_bytes;
}

static inline void *window_at(const Window *window, uint64_t offset)
{
    return window->pages + (offset - window->offset);
}
