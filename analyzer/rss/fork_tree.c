/* Links each process to its parent, by their log and pids. */
#include "analyzer/rss/fork_tree.h"

#include <sys/mman.h>

enum { MOST_MAPPINGS = 1024, LEAST_BYTES = 256 << 10, MOST_ANCESTORS = 16 };

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t time_ns;
    RowId row;
} Made;

typedef struct {
    uint64_t until_ns;
    uint64_t live_bytes;
} Step;

/* It is a g_rc_box. */
struct ForkNode {
    const ForkNode *parent;
    uint64_t start_ns;
    GArray *made;  /* by time; NULL while there is none */
    GArray *steps; /* likewise */
};

struct ForkTree {
    GPtrArray *parents; /* all that may have forks */
    GHashTable *latest; /* of those, by log and pid */
};

static void node_clear(void *data)
{
    ForkNode *node = data;
    g_clear_pointer(&node->made, g_array_unref);
    g_clear_pointer(&node->steps, g_array_unref);
}

void fork_node_release(void *node)
{
    g_rc_box_release_full(node, node_clear);
}

ForkTree *fork_tree_new(void)
{
    ForkTree *tree = g_new(ForkTree, 1);
    *tree = (ForkTree){g_ptr_array_new_with_free_func(fork_node_release),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return tree;
}

void fork_tree_free(ForkTree *tree)
{
    g_ptr_array_unref(tree->parents);
    g_hash_table_unref(tree->latest);
    g_free(tree);
}

static char *make_key(const LogInfo *log, uint32_t pid)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %u", log->summary.start_monotonic_ns, pid);
}

ForkNode *fork_tree_add(ForkTree *tree, const LogInfo *log, const LogProcess *process, uint64_t offset_ns)
{
    g_autofree char *parent_key = make_key(log, process->parent_pid);
    ForkNode *node = g_rc_box_new0(ForkNode);
    node->parent = process->is_fork ? g_hash_table_lookup(tree->latest, parent_key) : NULL;
    node->start_ns = offset_ns + process->start_ns;
    if (!process->is_childless) {
        g_ptr_array_add(tree->parents, g_rc_box_acquire(node));
        g_hash_table_insert(tree->latest, make_key(log, process->pid), node);
    }
    return node;
}

bool mapping_is_handed_down(const Mapping *mapping)
{
    bool is_shared =
        mapping->kind == MAPPING_SEGMENT || (mapping->kind == MAPPING_MAP && mapping->detail & MAP_SHARED);
    return is_shared && mapping->size_bytes >= LEAST_BYTES;
}

/*
 * Only the making of a mapping is kept. That it still exists in the child is shown by the child's own pages,
 * and of several at one address the child has the last.
 */
void fork_node_note_mapping(ForkNode *node, const Mapping *mapping, RowId row, uint64_t time_ns)
{
    if (!mapping_is_handed_down(mapping))
        return;
    if (!node->made)
        node->made = g_array_new(FALSE, FALSE, sizeof(Made));
    Made made = {mapping->address, mapping->size_bytes, time_ns, row};
    /* The last entry says that from then on any address may have been mapped anew. */
    if (node->made->len == MOST_MAPPINGS)
        made = (Made){0, UINT64_MAX, time_ns, ROW_NONE};
    if (node->made->len <= MOST_MAPPINGS)
        g_array_append_val(node->made, made);
}

RowId fork_node_inherited_line(const ForkNode *node, uint64_t address)
{
    for (unsigned depth = 0; node->parent && depth < MOST_ANCESTORS; node = node->parent, depth++) {
        const GArray *all = node->parent->made;
        for (guint i = all ? all->len : 0; i-- > 0;) {
            const Made *made = &g_array_index(all, Made, i);
            if (made->time_ns <= node->start_ns && address - made->address < made->size_bytes)
                return made->row;
        }
    }
    return ROW_NONE;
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

void fork_node_note_levels(ForkNode *node, const GPtrArray *points)
{
    if (!points->len)
        return;
    uint64_t inherited_bytes = fork_node_inherited_bytes(node).value;
    node->steps = node->steps ? g_array_set_size(node->steps, 0) : g_array_new(FALSE, FALSE, sizeof(Step));
    for (guint i = 0; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        if (point->low_ns)
            add_step(node->steps, (Step){point->low_ns, inherited_bytes + point->high_bytes});
        add_step(node->steps, (Step){point->time_ns, inherited_bytes + point->live_bytes});
    }
}

KnownAmount fork_node_inherited_bytes(const ForkNode *node)
{
    const GArray *steps = node->parent ? node->parent->steps : NULL;
    if (!steps)
        return (KnownAmount){0};
    guint index = 0;
    while (index + 1 < steps->len && g_array_index(steps, Step, index).until_ns < node->start_ns)
        index++;
    return amount_known(g_array_index(steps, Step, index).live_bytes);
}
