/* Finds where a thread's stack ends. */
#include "companion/attach/stack_room.h"

#include "companion/watch/smaps.h"

enum {
    THREAD_ROOM_BYTES = 48 << 10,
    MAIN_ROOM_BYTES = 24 << 10, /* this stack grows when the thread writes below it, but not when we do */
    CONTROL_BLOCK_WORDS = 256,
    CONTROL_BLOCK_REACH_BYTES = 16 << 10, /* it lies at most this far below the top of the stack */
};

static bool main_stack_has_room(const Tracee *tracee)
{
    g_autoptr(Smaps) mappings = smaps_read_maps(tracee->tid);
    uint64_t sp = tracee->registers.rsp;
    for (guint i = 0; mappings && i < mappings->entries->len; i++) {
        const SmapsEntry *mapping = smaps_at(mappings, i);
        if (g_str_equal(mapping->name, "[stack]"))
            return sp >= mapping->start + MAIN_ROOM_BYTES && sp < mapping->end;
    }
    return false;
}

/*
 * The mappings do not tell: since glibc 2.42 a guard is no mapping of its own, and neighbouring stacks merge
 * into one. But glibc keeps a thread's control block at the top of its stack, and in it the stack's address,
 * its size and its guard's size, in a row. Their place differs between releases, so we look for three words
 * that describe a stack that ends just above the control block.
 */
static bool thread_stack_has_room(const Target *target, const Tracee *tracee)
{
    uint64_t control_block = tracee->registers.fs_base;
    uint64_t sp = tracee->registers.rsp;
    uint64_t words[CONTROL_BLOCK_WORDS];
    if (sp >= control_block || !target_read(target, control_block, words, sizeof words))
        return false;
    for (size_t i = 0; i + 2 < CONTROL_BLOCK_WORDS; i++) {
        uint64_t start = words[i];
        uint64_t size_bytes = words[i + 1];
        uint64_t guard_bytes = words[i + 2];
        if (size_bytes < start && start < control_block && guard_bytes < size_bytes &&
            start + size_bytes - control_block <= CONTROL_BLOCK_REACH_BYTES)
            return sp >= start + guard_bytes + THREAD_ROOM_BYTES;
    }
    return false;
}

bool stack_has_room(const Target *target, const Tracee *tracee)
{
    return thread_stack_has_room(target, tracee) || main_stack_has_room(tracee);
}
