/* The modules of a running process: their symbols, and the stacks of its threads. */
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

typedef struct {
    uint64_t address;
    bool is_interrupted; /* a signal arrived here, and the frames before this one are its handler's */
} LiveFrame;

typedef struct LiveProcess LiveProcess;

/* Lists the modules as they are now, or returns NULL. They are read from memory if their files are gone. */
LiveProcess *live_process_open(pid_t pid);
void live_process_close(LiveProcess *process);

/* LiveModule, by address. */
const GArray *live_process_modules(const LiveProcess *process);

/* The address of a global symbol that the module defines, or 0. */
uint64_t live_module_symbol(const LiveModule *module, const char *name);

/* The frames of a thread that the caller holds in a ptrace stop, innermost first, as far as they are known.
 */
size_t live_process_stack(LiveProcess *process, pid_t tid, LiveFrame *frames, size_t capacity);
