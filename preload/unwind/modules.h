/* The modules that stacks have passed through. Entries are only added, so any thread can read them. */
#pragma once

#include "preload/sys/compiler.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    atomic_bool is_loaded;
    _Atomic uint32_t log_id; /* 0 until the log describes it */
    const struct link_map *map;
    const void *start;
    uintptr_t bias;
    const void *eh_frame_header;
    uint64_t fingerprint; /* of its path and build id; 0 without a build id */
} LoadedModule;

bool modules_start(void);

/* The module that holds an address; NULL if none does or the table is full. Takes no lock. */
LoadedModule *modules_find(uintptr_t runtime_address);

/* Notices modules that were unloaded, and returns whether there were any. */
bool modules_notice_unloads(void);

/* For a new log, which describes no module yet. Any may have been unloaded since the last log ended. */
void modules_forget_log_ids(void);

/* Returns the build id and sets *size_bytes, or returns NULL. */
const uint8_t *module_build_id(const LoadedModule *module, size_t *size_bytes);
