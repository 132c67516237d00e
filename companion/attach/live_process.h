/* The modules of a running process, and their symbols. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    const char *path; /* as /proc/PID/maps has it */
    uint64_t start;
    uint64_t end;
    void *handle;
} LiveModule;

typedef struct LiveProcess LiveProcess;

/* Lists the modules as they are now, or returns NULL. They are read from memory if their files are gone. */
LiveProcess *live_process_open(pid_t pid);
void live_process_close(LiveProcess *process);

/* LiveModule, by address. */
const GArray *live_process_modules(const LiveProcess *process);

/* NULL if no module holds the address. */
const LiveModule *live_process_module_at(const LiveProcess *process, uint64_t address);

/* The address of a global symbol that the module defines, or 0. */
uint64_t live_module_symbol(const LiveModule *module, const char *name);

/* The address of the module's first segment of this type, such as PT_GNU_EH_FRAME, or 0. */
uint64_t live_module_segment(const LiveModule *module, uint32_t type);
