/* Describes modules in the log: path, build id and role. */
#pragma once

#include "preload/unwind/modules.h"

/* The module's id in the log, describing it first if need be; 0 once the log has stopped. */
uint32_t module_log_id(LoadedModule *module);
