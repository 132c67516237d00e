/*
 * Reads another process's memory without changing how much it uses: only pages that are resident, and through
 * /proc/PID/mem, since process_vm_readv would unshare a fork's pages.
 */
#pragma once

#include "analyzer/holders/memory_source.h"
#include "companion/scan/follower.h"
#include "companion/watch/pagemap.h"

typedef struct {
    int fd;
    Pagemap *pagemap;
    Pause pause;
    bool reads_swap;   /* the process is exiting, so bringing pages back does no harm */
    bool skips_common; /* pages that a fork still shares with its parent count as absent */
    bool has_missed;   /* some page was in swap, and was left there */
    uint64_t *buffer;
    bool is_resident[WINDOW_MOST_BYTES / WINDOW_PAGE_BYTES + 1];
} ProcessPages;

/* `tid` is any living thread. It stays with the program that the process is now. */
bool process_pages_open(ProcessPages *pages, pid_t tid, Pause pause);
void process_pages_close(ProcessPages *pages);

MemorySource process_pages_source(ProcessPages *pages);

/* Copies whole pages, with zeroes for those that are absent. Returns false if the scan must end. */
bool process_pages_copy(ProcessPages *pages, uint64_t address, uint64_t size_bytes, void *copy);

/* Whether the memory is still there. Later reads look afresh at which pages are resident. */
bool process_pages_renew(ProcessPages *pages);
