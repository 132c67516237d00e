/* Where the events of each stream of a process lie. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

/* The process's stream with this number, which is added if need be. */
StreamIndex *event_index_stream(ProcessIndex *index, uint32_t number);
void event_index_forget_streams(ProcessIndex *index);

/* Call the first before each scan, since open buffers change, and the second for each process after it. */
void event_index_forget_open(LogFile *file);
void event_index_settle(LogFile *file, const ProcessIndex *index, LogProcess *process, GByteArray *scratch);
