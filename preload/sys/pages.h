/*
 * The recorder's memory. It lies in a zone far from where the kernel puts the program's mappings, so the
 * program gets the addresses that it would get without us, and a reading can tell ours apart.
 */
#pragma once

#include "preload/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern INTERNAL size_t page_bytes;

void pages_start(void);

/* Zeroed private pages, or NULL. */
void *pages_map(size_t bytes);

/* Pages that cannot be read or written, or NULL. */
void *pages_reserve(size_t bytes);

/*
 * Moves a mapping to a larger place, or returns NULL and leaves it. With `old_bytes` 0 it makes a second
 * mapping of a shared file, from the offset that `pages` maps.
 */
void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes);

/* A shared, writable mapping of a file, or with `fd` -1 of fresh memory; NULL on failure. */
void *pages_map_shared(int fd, uint64_t offset, size_t bytes);

/* A file's first bytes, read-only; NULL on failure. */
const void *pages_map_to_read(int fd, size_t bytes);

void pages_unmap(void *pages, size_t bytes);

/* The lower of the limits on address space and on data, as last read; or SIZE_MAX. */
size_t pages_limit_bytes(void);
void pages_read_limits(void);

/* Under a limit our address space comes out of the program's. Ask before mapping what only saves time. */
bool pages_can_afford(size_t more_bytes);

bool pages_are_ours(uintptr_t address);

/* Whether all of our pages lie below this address. */
bool pages_are_below(uintptr_t address);

/* Bytes in pages of their own, which move as they grow. All zero is an empty one. */
typedef struct {
    char *data;
    size_t used_bytes;
    size_t capacity_bytes;
} PageArray;

/* Makes room for up to a page more, and returns where they go; or NULL. It does not count them. */
void *page_array_reserve(PageArray *array, size_t more_bytes);

void page_array_free(PageArray *array);

static inline size_t pages_round_up(size_t bytes)
{
    return (bytes + page_bytes - 1) & -page_bytes;
}
