/* Scans the heaps of a run for their holders, beside its watch. Every function takes NULL for no scanner. */
#pragma once

#include "companion/watch/run_watch.h"

typedef struct Scanner Scanner;

/*
 * Call it before the program starts, so that not even the quickest exit is missed. `root` is the way to the
 * program's files, or NULL if they are ours. Returns NULL where scans cannot be had.
 */
Scanner *scanner_open(const char *directory, uint64_t run_id, const char *root);

/* Starts its thread. Call it after any fork, with the signals blocked that this thread awaits. */
void scanner_start(Scanner *scanner, RunWatch *watch);

/* Learns of the watch's processes, and writes the scans that are done. */
void scanner_step(Scanner *scanner, RunWatch *watch);

/* Writes the last scans, and frees it. `watch` is NULL if the program never started. */
void scanner_close(Scanner *scanner, RunWatch *watch);
