/* Writes a tree of stacks, and the cells of the tracks that end at each of its nodes. */
#include "viewer/html/page_data.h"

/* The tracks that the page cannot tell apart. */
typedef struct {
    int32_t node;
    int32_t line; /* -1 for several */
    int32_t is_whole;
    int32_t owner;
} BundleKey;

typedef struct {
    BundleKey key;
    uint32_t last_cell; /* plus one; starts a list */
} Bundle;

static guint key_hash(const void *data)
{
    const BundleKey *key = data;
    return (guint)block_hash((uint64_t)key->node << 40 ^ (uint64_t)(uint32_t)key->line << 16 ^
                             (uint64_t)key->owner);
}

static gboolean key_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(BundleKey)) == 0;
}

/* Adds to `bundles`, and returns the bundle of each track; NULL for one that is filtered out. */
static Bundle **bundle_tracks(const PageData *data, const StackTree *tree, bool keeps_lines,
                              GPtrArray *bundles)
{
    Bundle **of_track = g_new0(Bundle *, data->series->tracks->len + 1);
    g_autoptr(GHashTable) known = g_hash_table_new(key_hash, key_equal);
    for (uint32_t i = 0; i < data->series->tracks->len; i++) {
        RowId row = series_track(data->series, i)->line;
        if (row == ROW_NONE)
            continue;
        TreePlace place = stack_tree_place(tree, i, data->limits.nodes);
        Bundle bundle = {.key = {(int32_t)place.node,
                                 place.is_whole || keeps_lines ? (int32_t)page_line_of_row(data, row) : -1,
                                 place.is_whole, (int32_t)id_map_get(&data->owner_of_track, i)}};
        of_track[i] = g_hash_table_lookup(known, &bundle);
        if (!of_track[i]) {
            of_track[i] = g_memdup2(&bundle, sizeof bundle);
            g_hash_table_add(known, of_track[i]);
            g_ptr_array_add(bundles, of_track[i]);
        }
    }
    return of_track;
}

static int by_buckets(const void *first, const void *second)
{
    const Cell *a = first;
    const Cell *b = second;
    return a->bucket != b->bucket ? a->bucket - b->bucket : a->born - b->born;
}

static void write_crossings(JsonWriter *json, GArray *crossings)
{
    g_array_sort(crossings, by_buckets);
    json_begin_array(json, NULL);
    uint64_t calls = 0;
    for (guint i = 0; i < crossings->len; i++) {
        const Cell *cell = &g_array_index(crossings, Cell, i);
        calls += cell->short_lived_calls;
        if (i + 1 == crossings->len || by_buckets(cell, cell + 1)) {
            JSON_PUT_INTEGERS(json, cell->born, cell->bucket, calls);
            calls = 0;
        }
    }
    json_end(json);
}

/* `sums` has a cell for each bucket, and is all zeroes before and after. */
static void write_bundle(const PageData *data, const Bundle *bundle, const uint32_t *earlier_cell, Cell *sums)
{
    JsonWriter *json = data->json;
    g_autoptr(GArray) crossings = g_array_new(FALSE, FALSE, sizeof(Cell));
    for (uint32_t number = bundle->last_cell; number; number = earlier_cell[number - 1]) {
        const Cell *cell = series_cell(data->series, number - 1);
        if (cell->born == cell->bucket)
            cell_add(&sums[cell->bucket], cell);
        else
            g_array_append_vals(crossings, cell, 1);
    }
    json_begin_array(json, NULL);
    JSON_PUT_INTEGERS(json, bundle->key.node, bundle->key.line, bundle->key.is_whole, bundle->key.owner);
    json_begin_array(json, NULL);
    for (uint32_t bucket = 0; bucket < SERIES_BUCKETS; bucket++) {
        const Cell *sum = &sums[bucket];
        if (!(sum->calls || sum->short_lived_calls || sum->live_change_bytes || sum->peak_change_bytes))
            continue;
        JSON_PUT_INTEGERS(json, bucket, sum->calls, sum->bytes, sum->short_lived_calls,
                          sum->live_change_bytes, sum->peak_change_bytes);
        sums[bucket] = (Cell){0};
    }
    json_end(json);
    write_crossings(json, crossings);
    json_end(json);
}

void page_tree_write(PageData *data, const char *key, const StackTree *tree, bool keeps_lines)
{
    JsonWriter *json = data->json;
    json_begin_object(json, key);
    json_begin_array(json, "nodes");
    for (guint i = 0; i < MIN(tree->nodes->len, data->limits.nodes); i++) {
        const TreeNode *node = &g_array_index(tree->nodes, TreeNode, i);
        bool is_real = node->frame < TREE_FRAME_UNKNOWN;
        JSON_PUT_INTEGERS(json, node->parent,
                          is_real ? page_code_frame(data, node->frame) : (int32_t)node->frame);
    }
    json_end(json);

    g_autoptr(GPtrArray) bundles = g_ptr_array_new_with_free_func(g_free);
    g_autofree Bundle **of_track = bundle_tracks(data, tree, keeps_lines, bundles);
    g_autofree uint32_t *earlier_cell = g_new0(uint32_t, data->series->cells->len + 1);
    for (uint32_t i = 0; i < data->series->cells->len; i++) {
        Bundle *bundle = of_track[series_cell(data->series, i)->track];
        if (bundle) {
            earlier_cell[i] = bundle->last_cell;
            bundle->last_cell = i + 1;
        }
    }
    g_autofree Cell *sums = g_new0(Cell, SERIES_BUCKETS);
    json_begin_array(json, "tracks");
    for (guint i = 0; i < bundles->len; i++)
        write_bundle(data, g_ptr_array_index(bundles, i), earlier_cell, sums);
    json_end(json);
    json_end(json);
}
