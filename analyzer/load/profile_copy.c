/* Copies each part of a profile that adding a process, or finishing, would change. */
#include "analyzer/load/profile_copy.h"

#include "analyzer/profile/suppressions.h"

static void *copy_row(const void *original, void *data G_GNUC_UNUSED)
{
    Row *row = g_memdup2(original, sizeof(Row));
    if (row) {
        row->details = (Details){0};
        details_merge(&row->details, &((const Row *)original)->details);
    }
    return row;
}

Profile *profile_copy(const Profile *profile)
{
    Profile *copy = g_memdup2(profile, sizeof *profile);
    copy->is_snapshot = true;
    copy->rows = g_ptr_array_copy(profile->rows, copy_row, NULL);
    copy->suppressions = suppressions_copy(profile->suppressions);
    for (guint i = 0; i < copy->suppressions->len; i++) {
        Suppression *hidden = &g_array_index(copy->suppressions, Suppression, i);
        hidden->blocks = g_array_index(profile->suppressions, Suppression, i).blocks;
        hidden->bytes = g_array_index(profile->suppressions, Suppression, i).bytes;
    }
    copy->memory = profile->memory ? memory_history_copy(profile->memory) : NULL;
    copy->parent_memory = profile->parent_memory ? memory_history_copy(profile->parent_memory) : NULL;
    copy->warnings = g_ptr_array_copy(profile->warnings, NULL, NULL);
    GArray **arrays[] = {&copy->stack_totals, &copy->processes, &copy->phases, &copy->threads,
                         &copy->unfollowed};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = g_array_copy(*arrays[i]);
    return copy;
}
