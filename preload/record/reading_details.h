/* Writes the details that go with one of the recorder's readings. Call it inside deep_run(). */
#pragma once

#include "preload/format/heap_space.h"
#include "preload/record/areas.h"
#include "preload/record/own_memory.h"
#include "preload/sys/status_file.h"

/* `areas` is NULL for a reading that lists no pages, and `space` for one with no statement. */
void reading_details_write(uint64_t time_ns, const StatusFile *status, const OwnMemory *own,
                           const Areas *areas, const HeapSpace *space);
