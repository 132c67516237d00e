/* Packs the slots that a log's threads have handed over; see preload/format/handover.h. */
#pragma once

#include "analyzer/log/thin_chunks.h"

#include <glib.h>
#include <stdbool.h>

/* Its working memory, of about 5 MiB. One serves any number of logs. */
typedef struct SlotPacker SlotPacker;

SlotPacker *slot_packer_new(void);
void slot_packer_free(SlotPacker *packer);

/* Both take a descriptor from log_open_to_append(), of a log that is not plain. */

/* Tells the log's threads whether to hand their slots over. */
void slot_packer_offer(int fd, bool is_offered);

/*
 * Returns whether any slot was waiting. The descriptor holds no lock afterwards. `thin`, which may be NULL,
 * gets a copy of each chunk of an exact log.
 */
bool slot_packer_pack(SlotPacker *packer, int fd, ThinChunks *thin);
