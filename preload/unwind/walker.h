/*
 * Turns the calling stack into a stack id. It remembers the thread's last stack and the memory that each step
 * read. When a walk reaches a remembered frame and that memory is unchanged, the rest is the same too.
 */
#pragma once

#include "preload/unwind/stack_tree.h"

#include <stdint.h>

enum { WALKER_MAX_DEPTH = 512, WALKER_KNOWN_PAGES = 128 };

/* The registers of a frame at its call. */
typedef struct {
    uintptr_t return_address;
    uintptr_t sp;
    uintptr_t fp;
} Registers;

#if defined(__x86_64__)
#define WALKER_PLAIN_ADDRESS(address) ((uintptr_t)(address))
#else
/* Without its pointer authentication code. */
#define WALKER_PLAIN_ADDRESS(address) ((uintptr_t)(address) & (((uintptr_t)1 << 48) - 1))
#endif

/* The registers of the frame that called the current function. */
#define CALLER_REGISTERS                                                                                     \
    ((Registers){WALKER_PLAIN_ADDRESS(__builtin_return_address(0)), (uintptr_t)__builtin_dwarf_cfa(),        \
                 *(uintptr_t *)__builtin_frame_address(0)})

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

typedef struct {
    uint32_t depth;    /* levels[depth] is the innermost frame; levels[0] is the root */
    bool is_cut;       /* the last stack was cut, so its levels cannot be reused */
    bool has_new_tree; /* the tree was full and has started afresh; the owner clears this */
    StackTree tree;
    uintptr_t readable_pages[WALKER_KNOWN_PAGES];
    Level levels[WALKER_MAX_DEPTH + 1];
    Check checks[WALKER_MAX_DEPTH * 3];
    Step steps[WALKER_MAX_DEPTH];
} Walker;

bool walker_start(Walker *walker);

/* Call it when a module is unloaded or the walker passes to another thread. */
void walker_forget_stack(Walker *walker);

/* Call it now and then, since stacks get unmapped. */
void walker_forget_pages(Walker *walker);

/* Stacks that were new to the tree are the innermost levels, in order of id. */
uint32_t walker_walk(Walker *walker, uintptr_t return_address, uintptr_t sp, uintptr_t fp);

/*
 * Returns how many checks are left at the first that fails; 0 if all hold. Going outwards and stopping
 * there, it reads only what a full walk would read.
 */
static inline size_t walker_verify(const Walker *walker, size_t count)
{
    const Check *checks = walker->checks;
    for (; count >= 4; count -= 4) {
        if (*checks[count - 1].slot != checks[count - 1].value)
            return count;
        if (*checks[count - 2].slot != checks[count - 2].value)
            return count - 1;
        if (*checks[count - 3].slot != checks[count - 3].value)
            return count - 2;
        if (*checks[count - 4].slot != checks[count - 4].value)
            return count - 3;
    }
    while (count && *checks[count - 1].slot == checks[count - 1].value)
        count--;
    return count;
}

static inline bool level_matches(const Level *level, Registers registers)
{
    return level->registers.return_address == registers.return_address &&
           level->registers.sp == registers.sp && (!level->needs_fp || level->registers.fp == registers.fp);
}
