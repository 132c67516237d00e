/* A program or a library, as a log names it. */
#pragma once

#include "preload/format/layout.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;     /* as recorded; any bytes */
    char *build_id; /* lower-case hex, or NULL */
    ModuleRole role;
    bool is_beside_user_code; /* in a process that runs code which the user built */
} Module;

/* A hash table whose keys are Modules, compared by all their fields. It frees the keys. */
GHashTable *module_table_new(void);

/* With strings of its own, to be such a key. */
Module *module_copy(const Module *module);
