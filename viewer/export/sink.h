/* Streams that do something else with their bytes. Close each with fclose(). */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* Adds the number of bytes to *size_bytes, and drops them. */
FILE *sink_counting(uint64_t *size_bytes);

FILE *sink_appending(GString *text);

/* Compresses into `target`, which stays open, and is where a failed write shows. */
FILE *sink_gzip(FILE *target);
