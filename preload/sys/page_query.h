/*
 * Asks the kernel which of the process's pages are resident, by mincore or /proc/thread-self/pagemap. Each is
 * used only once it has given the right answer for two known pages. One thread at a time may use this.
 */
#pragma once

#include "preload/sys/proc_file.h"

enum { PAGE_QUERY_MAX_PAGES = 4096 };

/* The bits of a page's state. Only page_query_mapped() gives the second. */
enum { PAGE_RESIDENT = 1, PAGE_OF_FILE = 2 };

typedef struct {
    bool may_use_mincore;
    bool has_tried_pagemap;
    bool cannot_skip;
    ProcFile pagemap;
} PageQuery;

/* Under a seccomp filter mincore is never called: systemd's usual filter kills a process for it. */
PageQuery page_query_begin(bool is_filtered);

/* Whether page_query_mapped() works. */
bool page_query_knows_mapped(PageQuery *query);

/* Returns false if the answers since the beginning cannot be trusted after all. */
bool page_query_end(const PageQuery *query);

/* These fill in a state for each of `count` pages, or return false. This one tells what is mapped here. */
bool page_query_mapped(PageQuery *query, uintptr_t start, size_t count, uint8_t *states);

/* The same, by the fastest way. For a file without pagemap, it tells what is cached, which may be more. */
bool page_query_resident(PageQuery *query, uintptr_t start, size_t count, bool is_file, uint8_t *states);

/*
 * Moves *start on to the first resident page below `end`, or to `end`. Untouched address space costs next to
 * nothing. Returns false if the kernel cannot do this, as before Linux 6.7.
 */
bool page_query_skip_absent(PageQuery *query, uintptr_t *start, uintptr_t end);
