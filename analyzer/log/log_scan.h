/* Finds the chunks and the slots of a log, past gaps and damage. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

/* Indexes the slots that file->header marks busy. */
void log_scan_slots(LogFile *file);

/* Indexes what was unsettled at the last scan, and what has been added up to `end_offset`. */
void log_scan_chunks(LogFile *file, uint64_t end_offset);

/* Indexes the chunks that the companion has parked. Call it after the others, which came before. */
void log_scan_parked(LogFile *file);

/*
 * The first offset of a stretch where a chunk may start, or its end. Counts the words before that are not 0.
 */
uint64_t log_scan_search(int fd, uint64_t file_offset, const LogHeader *header, Stretch stretch,
                         uint64_t *stray_words);
