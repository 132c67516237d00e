/* The stacks of another process's threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

typedef struct {
    uint64_t start; /* these two are the module's */
    uint64_t end;
    uint64_t header_address; /* of its .eh_frame_hdr; 0 if there is none */
} UnwindTable;

/* The process, or copies of its stacks and files. */
typedef struct {
    bool (*read)(const void *context, uint64_t address, void *data, size_t size_bytes);
    UnwindTable (*find_table)(const void *context, uint64_t code_address);
    const void *context;
} UnwindSource;

typedef struct Unwinder Unwinder;

/* It keeps unwind rules by address, so it serves only while the same modules are loaded. */
Unwinder *unwinder_new(UnwindSource source);
void unwinder_free(Unwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unwinder, unwinder_free)

enum { THREAD_STACK_MAX_FRAMES = 1024, FRAME_SAVED_REGISTERS = 6 };

typedef struct {
    uint64_t address; /* where the thread is, or else the return address into this frame */
    uint64_t sp;
    uint64_t saved[FRAME_SAVED_REGISTERS]; /* what it keeps in registers across its call */
} ThreadFrame;

typedef struct {
    ThreadFrame frames[THREAD_STACK_MAX_FRAMES]; /* the innermost first */
    size_t count;
    bool is_in_handler; /* one of the frames is a signal's */
    bool has_failed;    /* a rule led to memory that cannot be read */
} ThreadStack;

/* Unwinds a stopped thread as far as it can. In code that has no rules, it follows the frame pointer. */
void unwinder_walk(Unwinder *unwinder, const struct user_regs_struct *registers, ThreadStack *stack);
