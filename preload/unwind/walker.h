/*
 * Turns the calling stack into a stack id. It remembers the thread's last stack and the memory that each step
 * read. When a walk reaches a remembered frame and that memory is unchanged, the rest is the same too.
 */
#pragma once

#include "preload/sys/processor.h"
#include "preload/unwind/stack_tree.h"

#include <stdint.h>

enum { WALKER_MAX_DEPTH = 512, WALKER_FIRST_DEPTH = 64, WALKER_KNOWN_PAGES = 128 };

enum { SHORTCUT_SET_BITS = 6, SHORTCUT_WAYS = 4, SHORTCUT_MAX_CHECKS = 12 };

/* The registers of a frame at its call. */
typedef struct {
    uintptr_t return_address;
    uintptr_t sp;
    uintptr_t fp;
} Registers;

/* The registers of the frame that called the current function. */
#define CALLER_REGISTERS                                                                                     \
    ((Registers){processor_plain_return_address((uintptr_t)__builtin_return_address(0)),                     \
                 (uintptr_t)__builtin_dwarf_cfa(), *(uintptr_t *)__builtin_frame_address(0)})

typedef struct {
    const uintptr_t *slot;
    uintptr_t value;
} Check;

/* A frame of the last stack. */
typedef struct {
    Registers registers;
    uint32_t stack;
    uint16_t check_count; /* the checks that prove the frames outside this one */
    bool needs_fp;        /* those frames depend on this one's frame pointer */
} Level;

/* A frame of the walk in progress, and the memory that the step to its caller read. */
typedef struct {
    Registers registers;
    const uintptr_t *ra_slot;
    const uintptr_t *fp_slot;
    const uintptr_t *cfa_slot;
    uint32_t frame;
    uint32_t flags;
} Step;

/*
 * A recent stack of the thread. It holds the checks that confirm its inner frames, out to a level that the
 * last stack may share. A loop repeats a few stacks, and a shortcut that still holds saves it the walk.
 */
typedef struct {
    uintptr_t key; /* the innermost return address, with the walker's era above it */
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t outer_sp;
    uintptr_t outer_fp;
    uint32_t outer_stack;
    uint32_t stack;
    uint16_t outer;
    uint8_t check_count;
    bool needs_fp;
    uint8_t next_way; /* of a set's first entry: which to replace */
    _Alignas(16) Check checks[SHORTCUT_MAX_CHECKS];
} Shortcut;

#define WALKER_TABLES(depth)                                                                                 \
    struct {                                                                                                 \
        Level levels[(depth) + 1];                                                                           \
        Check checks[(depth)*3];                                                                             \
        Step steps[depth];                                                                                   \
    }

typedef WALKER_TABLES(WALKER_MAX_DEPTH) DeepTables;
typedef Shortcut ShortcutSet[SHORTCUT_WAYS];

/* Under a limit on memory it starts with its own small tables, and maps the full ones when it needs them. */
typedef struct {
    uint32_t depth;     /* levels[depth] is the innermost frame; levels[0] is the root */
    bool is_cut;        /* the last stack was cut, so its levels cannot be reused */
    bool has_new_tree;  /* the tree was full and has started afresh; the owner clears this */
    uint8_t miss_count; /* of the shortcuts, while it has only one set */
    uintptr_t era;      /* changes when the shortcuts become void */
    ShortcutSet *shortcuts;
    size_t set_mask;
    Level *levels;
    Check *checks;
    Step *steps;
    size_t most_depth;
    StackTree tree;
    DeepTables *deep_tables; /* these two are NULL until they are mapped */
    ShortcutSet *all_sets;
    uintptr_t readable_pages[WALKER_KNOWN_PAGES];
    _Alignas(64) ShortcutSet first_set;
    WALKER_TABLES(WALKER_FIRST_DEPTH) first_tables;
} Walker;

/* For one that is zeroed or stopped. */
bool walker_start(Walker *walker);
void walker_stop(Walker *walker);

/* Call it when a module is unloaded or the walker passes to another thread. */
void walker_forget_stack(Walker *walker);

/* Call it now and then, since stacks get unmapped. */
void walker_forget_pages(Walker *walker);

/*
 * Returns the stack's id. Any stacks that this walk added to the tree are those of the innermost levels, and
 * their ids rise inwards.
 */
uint32_t walker_walk(Walker *walker, uintptr_t return_address, uintptr_t sp, uintptr_t fp);
