/* Writes a log again, with no slots, no gaps and no ring. Private to this folder. */
#pragma once

#include "analyzer/log/log_file.h"

#include <stdio.h>

typedef struct {
    uint32_t flags;           /* of the header. A portable copy leaves the log's own symbols out */
    const GPtrArray *losses;  /* further sentences, or NULL */
    const GPtrArray *symbols; /* GBytes: payloads of CHUNK_SYMBOLS, or NULL */
} CopyPlan;

/* The caller checks the stream for errors. */
bool log_copy_write(LogFile *file, const CopyPlan *plan, FILE *stream, GError **error);
