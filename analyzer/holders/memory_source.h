/* Where a scan gets a process's memory from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WINDOW_PAGE_BYTES = 4096, WINDOW_MOST_BYTES = 256 << 10, WINDOW_MARGIN_WORDS = 4 };

/* Whole pages. It lasts until the next read. */
typedef struct {
    uint64_t address;
    const uint64_t *words;   /* zeroes for absent pages; WINDOW_MARGIN_WORDS more on each side can be read */
    const bool *is_resident; /* by page */
    uint64_t next_address;   /* if `words` is NULL: nothing is resident before this */
} MemoryWindow;

typedef struct {
    /*
     * Reads the pages around at most WINDOW_MOST_BYTES, or leaves `words` NULL if none is resident. Pages
     * that are only a copy of a file count as absent unless `with_files`. Returns false to end the scan.
     */
    bool (*read)(void *context, uint64_t address, uint64_t size_bytes, bool with_files, MemoryWindow *window);
    void *context;
} MemorySource;

static inline const uint8_t *memory_window_bytes(const MemoryWindow *window, uint64_t address)
{
    return (const uint8_t *)window->words + (address - window->address);
}
