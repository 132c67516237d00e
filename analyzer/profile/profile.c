/* Queries on a Profile's stacks and source. */
#include "analyzer/profile/profile.h"

#include "analyzer/profile/attribution.h"

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    g_strfreev(profile->options);
    g_array_unref(profile->suppressions);
    if (profile->diagnosis)
        profile->free_diagnosis(profile->diagnosis);
    memory_history_free(profile->memory);
    memory_history_free(profile->parent_memory);
    g_ptr_array_unref(profile->rows);
    g_array_unref(profile->stack_totals);
    g_array_unref(profile->processes);
    g_array_unref(profile->phases);
    g_array_unref(profile->threads);
    cohorts_free(profile->cohorts);
    g_array_unref(profile->unfollowed);
    g_ptr_array_unref(profile->warnings);
    if (!profile->is_snapshot) {
        g_string_chunk_free(profile->strings);
        symbolizer_free(profile->symbolizer);
        stack_table_free(profile->stacks);
    }
    g_free(profile);
}

StackId profile_stack_locations(const Profile *profile, StackId stack, GPtrArray *locations)
{
    const StackNode *nodes = stack_table_stacks(profile->stacks);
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
    if (!row->location || row->kind == GROUP_MODULE || !(row->self.calls || row->self.live_blocks))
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

const char *profile_source_text(const Profile *profile, const Location *location)
{
    if (!location || !location_has_line(location))
        return NULL;
    size_t line_count = 0;
    const char *const *lines = symbolizer_source(profile->symbolizer, location->file, &line_count);
    if (!lines || location->line > line_count)
        return NULL;
    const char *text = lines[location->line - 1];
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

Fate process_fate(const ProfileProcess *process)
{
    if (process->is_cut_by_range || process->is_running || process->end == LOG_END_DETACH)
        return FATE_OPEN;
    return process->end == LOG_END_EXIT || process->end == LOG_END_EXEC ? FATE_EXITED : FATE_KILLED;
}

bool profile_is_at_exit(const Profile *profile)
{
    return !profile->is_cut_by_range && process_fate(profile_lead(profile)) != FATE_OPEN;
}

const char *group_kind_name(GroupKind kind)
{
    static const char *const names[] = {"line", "function", "stack", "thread", "module"};
    return names[kind];
}
