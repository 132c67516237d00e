/* Changes code while no thread runs, and none would go on in the middle of a jump. */
#include "companion/attach/remote_patches.h"

#include "companion/attach/standstill.h"
#include "companion/attach/unwinder.h"

#include <string.h>

typedef struct {
    const Target *target;
    const AttachPatches *patches;
    Unwinder *unwinder;
    uint64_t state_address;
} Change;

/* Empty unless the code is as the recorder saw it, with or without each jump: its module may have gone. */
static GArray *read_set(const Target *target, CodePatchSet set)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(CodePatch));
    g_array_set_size(patches, (guint)MIN(set.count, ATTACH_MAX_PATCHES));
    bool is_sound = target_read(target, set.address, patches->data, patches->len * sizeof(CodePatch));
    for (guint i = 0; is_sound && i < patches->len; i++) {
        const CodePatch *patch = &g_array_index(patches, CodePatch, i);
        uint8_t now[CODE_PATCH_BYTES];
        is_sound =
            target_read(target, patch->address, now, sizeof now) &&
            (memcmp(now, patch->before, sizeof now) == 0 || memcmp(now, patch->after, sizeof now) == 0);
    }
    return g_array_set_size(patches, is_sound ? patches->len : 0);
}

static bool write_set(const Target *target, const GArray *patches, bool is_applying)
{
    bool is_written = true;
    for (guint i = 0; i < patches->len; i++) {
        const CodePatch *patch = &g_array_index(patches, CodePatch, i);
        is_written &= target_write(target, patch->address, is_applying ? patch->after : patch->before,
                                   CODE_PATCH_BYTES);
    }
    return is_written;
}

/* The whole stack counts, since a signal handler returns to the instruction that it interrupted. */
static bool is_in_the_way(const Change *change, const Tracee *thread, const GPtrArray *sets)
{
    ThreadStack stack;
    unwinder_walk(change->unwinder, &thread->registers, &stack);
    for (guint set = 0; set < sets->len; set++) {
        const GArray *patches = sets->pdata[set];
        for (guint i = 0; i < patches->len; i++)
            for (size_t at = 0; at <= stack.count; at++)
                if (code_patch_splits(&g_array_index(patches, CodePatch, i),
                                      at < stack.count ? stack.frames[at].address : thread->registers.rip))
                    return true;
    }
    return false;
}

static GPtrArray *read_sets(const Change *change)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (uint64_t i = 0; i < change->patches->set_count; i++)
        g_ptr_array_add(sets, read_set(change->target, change->patches->sets[i]));
    return sets;
}

static bool apply(const GArray *threads, void *context)
{
    const Change *change = context;
    g_autoptr(GPtrArray) sets = read_sets(change);
    for (guint i = 0; i < threads->len; i++)
        if (is_in_the_way(change, &g_array_index(threads, Tracee, i), sets))
            return false;
    for (guint i = 0; i < sets->len; i++)
        if (!write_set(change->target, sets->pdata[i], true))
            write_set(change->target, sets->pdata[i], false);
    return true;
}

void remote_patches_apply(Target *target, const AttachPatches *patches)
{
    for (const CodePatchSet *set = patches->sets; set < patches->sets + patches->set_count; set++)
        g_array_append_val(target->allocator_code, ((CodeRange){set->code_start, set->code_end}));
    g_autoptr(Unwinder) unwinder = unwinder_new(target_unwind_source(target));
    standstill_run(target, apply, &(Change){target, patches, .unwinder = unwinder});
}

/* A jump is one instruction, so no thread can be inside it. The trampolines stay for those that are there. */
static bool restore(const GArray *threads G_GNUC_UNUSED, void *context)
{
    const Change *change = context;
    AttachState state = {0};
    target_read(change->target, change->state_address, &state, sizeof state);
    g_autoptr(GPtrArray) sets = read_sets(change);
    for (guint i = 0; state.phase != ATTACH_RECORDING && i < sets->len; i++)
        write_set(change->target, sets->pdata[i], false);
    return true;
}

static bool has_any_jump(const Change *change)
{
    g_autoptr(GPtrArray) sets = read_sets(change);
    for (guint i = 0; i < sets->len; i++) {
        const GArray *patches = sets->pdata[i];
        const CodePatch *first = (const CodePatch *)(void *)patches->data;
        uint8_t now[CODE_PATCH_BYTES];
        if (patches->len && target_read(change->target, first->address, now, sizeof now) &&
            memcmp(now, first->after, sizeof now) == 0)
            return true;
    }
    return false;
}

bool remote_patches_remove(const Target *target, const AttachPatches *patches, uint64_t state_address)
{
    Change change = {target, patches, .state_address = state_address};
    return !has_any_jump(&change) || standstill_run(target, restore, &change);
}
