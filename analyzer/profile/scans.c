/* Sums and frees what a process's scans found. */
#include "analyzer/profile/scans.h"

StackWaste wastes_of_line(const GArray *wastes, RowId row)
{
    StackWaste sum = {.row = row};
    uint64_t most_bytes = 0;
    for (guint i = 0; i < wastes->len; i++) {
        const StackWaste *waste = &g_array_index(wastes, StackWaste, i);
        if (waste->row != row)
            continue;
        waste_add(&sum.amounts, &waste->amounts);
        sum.lost_births |= waste->lost_births;
        sum.container = waste->amounts.unused_bytes > most_bytes ? waste->container : sum.container;
        most_bytes = MAX(most_bytes, waste->amounts.unused_bytes);
    }
    return sum;
}

void process_scans_trim(ProcessScans *scans)
{
    g_clear_pointer(&scans->wastes, g_array_unref);
    g_clear_pointer(&scans->earlier_wastes, g_array_unref);
    g_clear_pointer(&scans->earlier_holders, holder_tree_release);
    g_clear_pointer(&scans->peak_holders, holder_tree_release);
    g_clear_pointer(&scans->late, g_free);
}

void process_scans_clear(ProcessScans *scans)
{
    process_scans_trim(scans);
    g_clear_pointer(&scans->holders, holder_tree_release);
}
