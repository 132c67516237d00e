/* Each process's shared mappings, so that a forked child's pages in them go to the line that made them. */
#pragma once

#include "analyzer/log/log_reader.h"
#include "analyzer/symbols/row_index.h"

typedef struct SharedMappings SharedMappings; /* of one process */
typedef struct SharedMappingsTable SharedMappingsTable;

SharedMappingsTable *shared_mappings_table_new(void);
void shared_mappings_table_free(SharedMappingsTable *table);

/* Adds a process, after its parent. `offset_ns` is that of its log in the run. The table owns the result. */
SharedMappings *shared_mappings_table_add(SharedMappingsTable *table, const LogInfo *log,
                                          const LogProcess *process, uint64_t offset_ns);

/* Takes any mapping, and keeps those that matter. */
void shared_mappings_note(SharedMappings *mappings, const Mapping *mapping, RowId row, uint64_t time_ns);

/* The line of an ancestor that mapped this address before the fork, or ROW_NONE. */
RowId shared_mappings_find_inherited(const SharedMappings *mappings, uint64_t address);

/* Whether it is shared, and large enough to be noted. */
bool shared_mappings_keeps(const Mapping *mapping);
