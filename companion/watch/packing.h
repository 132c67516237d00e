/* Packs the full buffers of a run's busy processes, on a thread of its own, so that they only append. */
#pragma once

#include "analyzer/log/thin_chunks.h"

#include <glib.h>
#include <stdint.h>

/* More logs than this are left to pack for themselves, since each takes a descriptor. */
enum { MOST_PACKED_LOGS = 32 };

typedef struct Packing Packing;

Packing *packing_new(uint64_t run_id);

/* Takes over an array of the paths of the logs to serve. */
void packing_set_logs(Packing *packing, GPtrArray *paths);

/* From now on it makes thin copies too. They last as long as it does. */
ThinChunks *packing_thin_chunks(Packing *packing);

/* Withdraws the offer from all logs. */
void packing_free(Packing *packing);
