/* Asks which of another process's pages are resident. No single question holds it up for long. */
#pragma once

#include "analyzer/log/memory_reading.h"
#include "companion/watch/regions.h"

typedef struct Pagemap Pagemap;

/* NULL if the kernel refuses. It stays with the address space that the process has now. */
Pagemap *pagemap_open(pid_t pid);
void pagemap_close(Pagemap *pagemap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pagemap, pagemap_close)

typedef enum {
    PAGE_ABSENT,
    PAGE_SWAPPED,   /* or on its way to another place in memory */
    PAGE_OF_FILE,   /* or of shared memory */
    PAGE_COMMON,    /* anonymous, and mapped by another process too; or the page of zeroes */
    PAGE_EXCLUSIVE, /* anonymous, and mapped only here */
} PageKind;

/* Fastest for addresses that rise. */
PageKind pagemap_page(Pagemap *pagemap, uint64_t address);

/* Forgets the answers so far, and sees whether the address space is still there. */
void pagemap_renew(Pagemap *pagemap);

/* An address from `start` up to `end` before which all pages are absent. */
uint64_t pagemap_skip_absent(Pagemap *pagemap, uint64_t start, uint64_t end);

/* Whether an answer was lacking, as after the process has ended. */
bool pagemap_has_failed(const Pagemap *pagemap);

/* Returns the PageRuns of the listed regions, or NULL if they cannot be had or are far too many. */
GArray *pagemap_list(Pagemap *pagemap, const GArray *regions, bool has_amounts);
