/* Searches ten times a second, and tells programs apart by where their code and stack lie. */
#include "companion/attach/descendants.h"

#include "companion/watch/cpu_budget.h"
#include "companion/watch/process_search.h"

#include <unistd.h>

enum { SEARCH_GAP_MS = 100, LEAST_AGE_MS = 100 };

typedef struct {
    pid_t pid;
    ProcessStat stat;
    uint64_t began_ns; /* its present program, as far as we know */
    bool is_taken;
} Descendant;

struct Descendants {
    ProcessSearch *search;
    GArray *living; /* Descendant, parents first */
    GHashTable *pids;
    uint64_t due_ns;
};

static bool is_member(pid_t pid, void *descendants)
{
    return g_hash_table_contains(((Descendants *)descendants)->pids, GINT_TO_POINTER(pid));
}

static void add(pid_t pid, const ProcessStat *stat, void *context)
{
    Descendants *descendants = context;
    if (pid != getpid() && g_hash_table_add(descendants->pids, GINT_TO_POINTER(pid)))
        g_array_append_val(descendants->living,
                           ((Descendant){pid, *stat, process_stat_start_ns(stat), false}));
}

Descendants *descendants_new(pid_t pid)
{
    Descendants *descendants = g_new(Descendants, 1);
    *descendants =
        (Descendants){process_search_new(0, (SearchClient){is_member, NULL, add, descendants}),
                      g_array_new(FALSE, FALSE, sizeof(Descendant)), g_hash_table_new(NULL, NULL), 0};
    ProcessStat stat;
    if (process_stat_read(pid, &stat))
        add(pid, &stat, descendants);
    if (descendants->living->len)
        g_array_index(descendants->living, Descendant, 0).is_taken = true;
    return descendants;
}

void descendants_free(Descendants *descendants)
{
    process_search_free(descendants->search);
    g_array_unref(descendants->living);
    g_hash_table_unref(descendants->pids);
    g_free(descendants);
}

/* Returns false if it has ended. */
static bool check(Descendant *descendant, uint64_t now_ns)
{
    const ProcessStat *before = &descendant->stat;
    ProcessStat stat;
    if (!process_stat_read(descendant->pid, &stat) || stat.start_ticks != before->start_ticks ||
        stat.is_zombie)
        return false;
    if (stat.is_fork != before->is_fork || stat.code_address != before->code_address ||
        stat.stack_address != before->stack_address)
        *descendant = (Descendant){descendant->pid, stat, now_ns, false};
    return true;
}

GArray *descendants_take_new(Descendants *descendants)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GArray *living = descendants->living;
    uint64_t now_ns = clock_now_ns();
    if (now_ns < descendants->due_ns)
        return pids;
    descendants->due_ns = now_ns + SEARCH_GAP_MS * MS_NS;
    for (guint before = G_MAXUINT; living->len != before;) {
        before = living->len;
        process_search_run(descendants->search);
    }
    guint kept = 0;
    for (guint i = 0; i < living->len; i++) {
        Descendant descendant = g_array_index(living, Descendant, i);
        if (!check(&descendant, now_ns)) {
            g_hash_table_remove(descendants->pids, GINT_TO_POINTER(descendant.pid));
            continue;
        }
        if (!descendant.is_taken && now_ns >= descendant.began_ns + LEAST_AGE_MS * MS_NS) {
            descendant.is_taken = true;
            g_array_append_val(pids, descendant.pid);
        }
        g_array_index(living, Descendant, kept++) = descendant;
    }
    g_array_set_size(living, kept);
    return pids;
}
