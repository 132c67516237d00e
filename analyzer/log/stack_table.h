/*
 * The distinct modules, frames and stacks of any number of logs, each under one dense id.
 * Frames are held as file addresses, so equal stacks of different threads and processes share an id.
 */
#pragma once

#include "analyzer/log/module.h"

#include <stdint.h>

typedef uint32_t ModuleId;
typedef uint32_t FrameId;
typedef uint32_t StackId;

/* Code outside every module, such as generated code. Its path is "". */
#define MODULE_NONE ((ModuleId)0)

typedef struct {
    uint64_t file_address; /* inside the call instruction: the return address less one, less the bias */
    ModuleId module;
} Frame;

/* A stack is its innermost frame and the stack of its caller. A parent's id is below its child's. */
typedef struct {
    StackId parent;
    FrameId frame;
} StackNode;

/* Every chain of parents ends in one of these roots, which have no frame. */
enum {
    STACK_ROOT,    /* the walk reached the outermost frame that it could */
    STACK_CUT,     /* the stack was deeper than the recorder keeps */
    STACK_UNKNOWN, /* the part of the log that defined it is lost */
    STACK_FIRST,   /* the lowest id that has a frame */
};

typedef struct StackTable StackTable;

StackTable *stack_table_new(void);
void stack_table_free(StackTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTable, stack_table_free)

/* Each returns the id of an equal entry, adding one if there is none. */
ModuleId stack_table_add_module(StackTable *table, Module module);
FrameId stack_table_add_frame(StackTable *table, ModuleId module, uint64_t file_address);
StackId stack_table_add_stack(StackTable *table, StackId parent, FrameId frame);

uint32_t stack_table_module_count(const StackTable *table);

/* A module lives as long as the table. */
const Module *stack_table_module(const StackTable *table, ModuleId module);

/* A table's first member, which walks over millions of stacks read without a call. */
typedef struct {
    GArray *frames;
    StackNode *stacks;
    uint32_t stack_count;
} StackArrays;

static inline uint32_t stack_table_frame_count(const StackTable *table)
{
    return ((const StackArrays *)table)->frames->len;
}

static inline uint32_t stack_table_stack_count(const StackTable *table)
{
    return ((const StackArrays *)table)->stack_count;
}

/* Arrays indexed by id, valid until the next addition. */
static inline const Frame *stack_table_frames(const StackTable *table)
{
    return (const Frame *)(const void *)((const StackArrays *)table)->frames->data;
}

static inline const StackNode *stack_table_stacks(const StackTable *table)
{
    return ((const StackArrays *)table)->stacks;
}
