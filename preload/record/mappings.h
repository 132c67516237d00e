/* Records changes to the address space: mappings, the break and thread stacks. */
#pragma once

#include "preload/record/lane.h"

/* Fills in the record's stack and whose mapping it is. */
void record_mapping(MappingRecord record, Registers caller);

/* An allocator that gets no pages tries other ways, so only the program's own calls are recorded. */
void record_mapping_failure(size_t size, Registers caller);
