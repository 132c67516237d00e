/* Takes any bytes through the whole analyzer, as a log whose checksums are right. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the size of the text and JSON reports together; 0 if the bytes were refused. */
size_t any_log_report(const uint8_t *data, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
