/* Keeps a short list of steps for each process, by its log and pid. */
#include "analyzer/load/fork_levels.h"

typedef struct {
    uint64_t until_ns;
    uint64_t live_bytes;
} Step;

struct ForkLevels {
    GHashTable *steps; /* a GArray of Step, never empty */
};

ForkLevels *fork_levels_new(void)
{
    ForkLevels *levels = g_new(ForkLevels, 1);
    levels->steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return levels;
}

void fork_levels_free(ForkLevels *levels)
{
    g_hash_table_unref(levels->steps);
    g_free(levels);
}

static char *key_of(const LogInfo *log, uint32_t pid)
{
    return g_strdup_printf("%jx %u", (uintmax_t)log->summary.start_monotonic_ns, pid);
}

/* Steps within a sixteenth of each other are one. */
static void add_step(GArray *steps, Step step)
{
    Step *last = steps->len ? &g_array_index(steps, Step, steps->len - 1) : NULL;
    if (last && step.live_bytes <= last->live_bytes &&
        step.live_bytes >= last->live_bytes - last->live_bytes / 16)
        last->until_ns = step.until_ns;
    else
        g_array_append_val(steps, step);
}

void fork_levels_note(ForkLevels *levels, const LogInfo *log, const LogProcess *process, uint64_t start_ns,
                      const GPtrArray *points)
{
    if (log->processes->len < 2 || process->is_childless || !points->len)
        return;
    uint64_t inherited_bytes = 0;
    fork_levels_find(levels, log, process, start_ns, &inherited_bytes);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    for (guint i = 0; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        if (point->low_ns)
            add_step(steps, (Step){point->low_ns, inherited_bytes + point->high_bytes});
        add_step(steps, (Step){point->time_ns, inherited_bytes + point->live_bytes});
    }
    g_hash_table_insert(levels->steps, key_of(log, process->pid), steps);
}

bool fork_levels_find(const ForkLevels *levels, const LogInfo *log, const LogProcess *process,
                      uint64_t start_ns, uint64_t *live_bytes)
{
    g_autofree char *key = key_of(log, process->parent_pid);
    const GArray *steps = process->is_fork ? g_hash_table_lookup(levels->steps, key) : NULL;
    if (!steps)
        return false;
    guint index = 0;
    while (index + 1 < steps->len && g_array_index(steps, Step, index).until_ns < start_ns)
        index++;
    *live_bytes = g_array_index(steps, Step, index).live_bytes;
    return true;
}
