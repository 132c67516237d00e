/* Describes modules in the log: path, build id, role, and the allocator calls that no hook would see. */
#pragma once

#include "preload/unwind/modules.h"

/* The module's id in the log, describing it first if need be; 0 once the log has stopped. */
uint32_t module_log_id(LoadedModule *module);

/*
 * Describes each module that has such calls now, since it may never be part of a recorded stack. No module
 * may be unloaded meanwhile.
 */
void module_log_unhooked(void);
