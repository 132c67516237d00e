/* Describes modules in the log: path, build id, role, and the allocator calls that no hook would see. */
#pragma once

#include "preload/record/linked_heaps.h"
#include "preload/unwind/modules.h"

/* The module's id in the log, describing it first if need be; 0 once the log has stopped. */
uint32_t module_log_id(LoadedModule *module);

/*
 * These describe a module now if it has such calls or is the user's own, since it may never be part of a
 * recorded stack. The module, or for the second any module, must not be unloaded meanwhile.
 */
void module_log_check(const struct link_map *module);
void module_log_check_all(void);

/* The same for the modules from dlopen, if the process has only one thread. Call it inside deep_run(). */
void module_log_check_plugins(void);

/* Describes a linked-in allocator, recorded or not, and returns its id in the log. */
uint32_t module_log_add_linked(const LinkedHeap *heap);

/* Notes that a module has called an allocator's function whose effect the log cannot hold. */
void module_log_note_unhooked(LoadedModule *module, const char *function);
