/* Unpacks the events of a packed chunk. */
#pragma once

#include "preload/format/events.h"

#include <stdbool.h>

typedef struct Decoder Decoder;

Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);

/*
 * `columns` is the payload after its EventsHeader. Writes the header's count of events, which must be at most
 * RAW_MAX_EVENTS. Returns false if the bytes do not make exactly that many.
 */
bool decoder_unpack(Decoder *decoder, const ChunkHeader *chunk, const EventsHeader *header,
                    const uint8_t *columns, RawEvent *events);
