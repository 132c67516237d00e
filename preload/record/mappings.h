/* Records changes to the address space: mappings, the break and thread stacks. */
#pragma once

#include "preload/record/lane.h"

/* Fills in the record's stack and whose mapping it is. */
void record_mapping(MappingRecord record, Registers caller);
