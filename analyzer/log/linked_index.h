/* Indexes what a log says of linked-in allocators. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

GArray *linked_index_new(void);

/* `end` is that of the payload. */
void linked_index_add(LogFile *file, const LinkedPayload *payload, const char *end);

/* The name of the recorded allocator with that id, or NULL. */
const char *linked_index_find(const LogFile *file, uint32_t id);
