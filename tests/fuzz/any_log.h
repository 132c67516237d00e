/* Takes any bytes through the whole analyzer, as a log whose checksums are right. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Returns the size of the text and JSON reports together; 0 if the bytes were refused. A log with an odd run
 * id is then folded, at an offset that the id gives, and read again.
 */
size_t any_log_report(const uint8_t *data, size_t size_bytes);

/*
 * Folds the chunks that end by an offset. The checkpoint lies in the result unpacked, where a changed byte
 * can reach its readers. NULL if the bytes are no log.
 */
GByteArray *any_log_fold(const uint8_t *data, size_t size_bytes, uint64_t end_offset);

/* The same, but the result is a bounded log as it lies while its program runs, less the hole in it. */
GByteArray *any_log_make_ring(const uint8_t *data, size_t size_bytes, uint64_t end_offset);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
