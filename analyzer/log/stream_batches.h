/* Turns the raw events of one stream into batches. Private to this folder. */
#pragma once

#include "analyzer/log/reader_state.h"

/* Reads the next of its loaded events. Returns whether they made a batch; if not, its time may have moved. */
bool stream_batches_read(LogReader *reader, StreamState *state, Batch *batch);
