/*
 * Measures the free space in glibc's heaps of another process, from the headers of its chunks. The process
 * runs on, none of its code is called, and only resident pages are read.
 */
#pragma once

#include "companion/watch/pagemap.h"

/* Fails if a heap does not read as glibc's, changes too fast, or takes over five seconds. */
bool glibc_heap_measure(pid_t tid, const Smaps *smaps, Pagemap *pagemap, HeapSpace *space);
