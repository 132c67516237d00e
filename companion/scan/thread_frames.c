/* Gives the unwinder its memory. Reading the rules from the process would fault their pages in. */
#include "companion/scan/thread_frames.h"

#include <string.h>

enum { MOST_FRAME_BYTES = 16 << 10, MOST_GUESSES = 32, NO_FRAME_POINTER = 8 };

typedef struct {
    const RootAreas *areas;
    FollowerContext *shared;
    const ThreadCopy *thread;
} Walk;

static bool read_copies(const void *context, uint64_t address, void *data, size_t size_bytes)
{
    const Walk *walk = context;
    const LoadedModule *module = root_areas_find_module(walk->areas, address);
    memset(data, 0, size_bytes);
    if (module)
        module_image_read(walk->shared->symbolizer, module->id, address - module->bias, data, size_bytes);
    else
        thread_copy_read(walk->thread, address, data, size_bytes);
    return module || (address + size_bytes > walk->thread->start && address < walk->thread->end);
}

static UnwindTable find_table(const void *context, uint64_t address)
{
    const LoadedModule *module = root_areas_find_module(((const Walk *)context)->areas, address);
    return module && module->image.unwind_table
               ? (UnwindTable){module->start, module->end, module->bias + module->image.unwind_table}
               : (UnwindTable){0};
}

static bool walk_from(const Walk *walk, Unwinder *unwinder, uint64_t frame_pointer, ThreadStack *found)
{
    struct user_regs_struct registers = walk->thread->registers;
    registers.rbp = frame_pointer;
    unwinder_walk(unwinder, &registers, found);
    return !found->has_failed && found->count > 1 &&
           root_areas_find_module(walk->areas, found->frames[found->count - 1].address);
}

/* Every thread begins in the C library. A walk along stale words may end elsewhere, at a zero. */
static bool begins_in_libc(const Walk *walk, const ThreadStack *found)
{
    const LoadedModule *module = root_areas_find_module(walk->areas, found->frames[found->count - 2].address);
    return module && found->count > 2 &&
           g_str_has_suffix(stack_table_module(walk->shared->stacks, module->id)->path, "/libc.so.6");
}

/*
 * The kernel does not tell a blocked thread's frame pointer. If a frame needs it, it points just below a
 * return address, and the walk from the right one comes to a proper end.
 */
static void walk_blocked(const Walk *walk, Unwinder *unwinder, ThreadStack *found)
{
    if (walk_from(walk, unwinder, NO_FRAME_POINTER, found) || !found->count)
        return;
    uint64_t start = found->frames[found->count - 1].sp;
    for (uint64_t address = start, guesses = 0; address < start + MOST_FRAME_BYTES && guesses < MOST_GUESSES;
         address += sizeof address) {
        uint64_t word = 0;
        thread_copy_read(walk->thread, address + sizeof word, &word, sizeof word);
        guesses += root_areas_find_module(walk->areas, word) != NULL;
        if (root_areas_find_module(walk->areas, word) && walk_from(walk, unwinder, address, found) &&
            begins_in_libc(walk, found))
            return;
    }
    walk_from(walk, unwinder, NO_FRAME_POINTER, found);
}

/* Only frames that rise within the copy are believed. */
static GArray *list_frames(const Walk *walk, const ThreadStack *found)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(StackFrame));
    for (size_t i = 0; i < found->count && found->frames[i].sp < walk->thread->end &&
                       (!i || found->frames[i].sp > found->frames[i - 1].sp);
         i++)
        g_array_append_val(frames, ((StackFrame){.frame = found->frames[i]}));
    StackTable *stacks = walk->shared->stacks;
    StackId stack = STACK_ROOT;
    for (guint i = frames->len; i-- > 0;) {
        StackFrame *frame = &g_array_index(frames, StackFrame, i);
        const LoadedModule *module = root_areas_find_module(walk->areas, frame->frame.address);
        if (module && !module->is_profilers)
            stack = stack_table_add_stack(
                stacks, stack,
                stack_table_add_frame(stacks, module->id, frame->frame.address - (i > 0) - module->bias));
        frame->stack = stack;
    }
    return frames;
}

GPtrArray *thread_frames_find(const GArray *threads, const RootAreas *areas, FollowerContext *shared)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Walk walk = {areas, shared, NULL};
    g_autoptr(Unwinder) unwinder = unwinder_new((UnwindSource){read_copies, find_table, &walk});
    g_autofree ThreadStack *found = g_new(ThreadStack, 1);
    for (guint i = 0; i < threads->len; i++) {
        walk.thread = &g_array_index(threads, ThreadCopy, i);
        found->count = 0;
        if (walk.thread->area && walk.thread->has_registers)
            unwinder_walk(unwinder, &walk.thread->registers, found);
        else if (walk.thread->area)
            walk_blocked(&walk, unwinder, found);
        g_ptr_array_add(lists, list_frames(&walk, found));
    }
    return lists;
}
