/* Joins a snapshot's root pointers into variables, mappings and stack frames, and adds those to its graph. */
#pragma once

#include "companion/scan/snapshot.h"

typedef struct {
    RootKind kind;
    uint32_t rank;    /* as reach.h has it */
    const char *name; /* if it is known without debug information */
    ModuleId module;  /* these two of a variable; MODULE_NONE otherwise */
    uint64_t offset;
    StackId stack;        /* of a frame, or that made a mapping; STACK_ROOT if there is none */
    StackId thread_stack; /* of a frame: that of its thread's innermost */
} Root;

/* Returns an array of Root, in the order of their nodes. */
GArray *roots_add_to_graph(Snapshot *snapshot);

/* The variable, or the function that has the frame or made the mapping; NULL if that is unknown. */
const char *root_name(const Root *root, Symbolizer *symbolizer);
