/* Queries on a Profile's stacks and source. */
#include "analyzer/profile/profile.h"

TimeAxis profile_axis(const Profile *profile, uint64_t most_buckets)
{
    TimeAxis axis = profile_lead(profile)->history->axis;
    for (uint32_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].history)
            axis.shift = MAX(axis.shift, profile->processes[i].history->axis.shift);
    /* A range does not include its end. */
    return time_axis_fit(axis, axis.origin_ns,
                         profile->end_ns - (profile->is_cut_by_range && profile->end_ns), most_buckets);
}

StackId profile_stack_locations(const Profile *profile, StackId stack, GPtrArray *locations)
{
    const StackNode *nodes = stack_table_stacks(profile->stack_table);
    for (; stack >= STACK_FIRST; stack = nodes[stack].parent) {
        size_t count = 0;
        const Location *resolved = symbolizer_resolve(profile->symbolizer, nodes[stack].frame, &count);
        for (size_t i = 0; i < count; i++)
            if (resolved[i].code_class != CODE_PROFILER)
                g_ptr_array_add(locations, (void *)&resolved[i]);
    }
    return stack;
}

const char *profile_row_library_call(const Profile *profile, const Row *row)
{
    if (!row->location || group_kind_is_component(row->kind) || !(row->self.calls || row->self.live_blocks))
        return NULL;
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    profile_stack_locations(profile, row->stack, locations);
    const Location *const *inner_first = (const Location *const *)locations->pdata;
    for (guint own = 0; own < locations->len; own++) {
        if (inner_first[own]->code_class != CODE_OWN)
            continue;
        g_autofree const Location **callees = g_new(const Location *, own + 1);
        for (guint i = 0; i < own; i++)
            callees[i] = inner_first[own - 1 - i];
        return symbolizer_library_call(profile->symbolizer, inner_first[own], callees, own);
    }
    return NULL;
}

Fate process_fate(const ProfileProcess *process)
{
    if (process->is_cut_by_range || process->is_running || process->is_log_cut ||
        process->end == LOG_END_DETACH)
        return FATE_OPEN;
    return process->end == LOG_END_EXIT || process->end == LOG_END_EXEC ? FATE_EXITED : FATE_KILLED;
}

bool profile_is_at_exit(const Profile *profile)
{
    return !profile->is_cut_by_range && process_fate(profile_largest(profile)) != FATE_OPEN;
}
