/* Writes a tree of stacks, and the cells of the tracks that end at each of its nodes. */
#include "viewer/html/page_data.h"

/* The tracks that the page cannot tell apart. */
typedef struct {
    int32_t node;
    int32_t line; /* -1 for several */
    int32_t is_whole;
    int32_t thread;
    int32_t tag;
} BundleKey;

typedef struct {
    BundleKey key;
    GArray *cells;
} Bundle;

typedef struct {
    uint32_t process;
    uint32_t cell;
} BundledCell;

static guint key_hash(const void *data)
{
    const BundleKey *key = data;
    return (guint)hash_number((uint64_t)key->node << 40 ^ (uint64_t)(uint32_t)key->line << 16 ^
                              (uint64_t)key->tag << 32 ^ (uint64_t)key->thread);
}

static gboolean key_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(BundleKey)) == 0;
}

/* The first nodes of a tree are the best tree of that size. */
static BundleKey key_of_track(const PageData *data, const CallTree *tree, uint32_t index)
{
    const PageTrack *track = page_track(data, index);
    StackPlace place =
        track->total ? tree->places[track->total - 1] : (StackPlace){.node = call_tree_node(tree, 0)};
    while (place.node->id > data->limits.nodes)
        place = (StackPlace){place.node->parent, false};
    bool keeps_line = place.is_whole || tree->frames.style.direction == TOWARDS_CALLERS;
    return (BundleKey){(int32_t)place.node->id,
                       keeps_line ? (int32_t)page_line_of_row(data, track->track.line) : -1, place.is_whole,
                       (int32_t)id_map_get(&data->thread_of_track, index), (int32_t)track->track.tag - 1};
}

static void bundle_free(void *bundle)
{
    g_array_unref(((Bundle *)bundle)->cells);
    g_free(bundle);
}

static GPtrArray *bundle_cells(const PageData *data, const CallTree *tree)
{
    GPtrArray *bundles = g_ptr_array_new_with_free_func(bundle_free);
    g_autoptr(GHashTable) known = g_hash_table_new(key_hash, key_equal);
    g_autofree Bundle **of_track = g_new0(Bundle *, data->tracks->len + 1);
    for (uint32_t i = 0; i < data->tracks->len; i++) {
        Bundle bundle = {.key = key_of_track(data, tree, i)};
        of_track[i] = g_hash_table_lookup(known, &bundle);
        if (!of_track[i]) {
            bundle.cells = g_array_new(FALSE, FALSE, sizeof(BundledCell));
            of_track[i] = g_memdup2(&bundle, sizeof bundle);
            g_hash_table_add(known, of_track[i]);
            g_ptr_array_add(bundles, of_track[i]);
        }
    }
    Bundle **of_own_track = of_track;
    for (uint32_t process = 0; process < data->profile->process_count; process++) {
        const History *history = data->histories[process];
        for (uint32_t i = 0; i < history->cells->len; i++)
            g_array_append_val(of_own_track[history_cell(history, i)->track]->cells,
                               ((BundledCell){process, i}));
        of_own_track += history->tracks->len;
    }
    return bundles;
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
static void write_bundle(const PageData *data, const Bundle *bundle, Cell *sums)
{
    JsonWriter *json = data->json;
    g_autoptr(GArray) crossings = g_array_new(FALSE, FALSE, sizeof(Cell));
    for (guint i = 0; i < bundle->cells->len; i++) {
        BundledCell at = g_array_index(bundle->cells, BundledCell, i);
        const History *history = data->histories[at.process];
        Cell cell = *history_cell(history, at.cell);
        cell.bucket += history->first_bucket;
        cell.born += history->first_bucket;
        if (cell.born == cell.bucket)
            cell_add(&sums[cell.bucket], &cell);
        else
            g_array_append_val(crossings, cell);
    }
    json_begin_array(json, NULL);
    JSON_PUT_INTEGERS(json, bundle->key.node, bundle->key.line, bundle->key.is_whole, bundle->key.thread);
    json_begin_array(json, NULL);
    for (uint32_t bucket = 0; bucket < AXIS_BUCKETS; bucket++) {
        const Cell *sum = &sums[bucket];
        if (!(sum->calls || sum->short_lived_calls || sum->live_change_bytes || sum->peak_change_bytes))
            continue;
        JSON_PUT_INTEGERS(json, bucket, sum->calls, sum->bytes, sum->short_lived_calls,
                          sum->live_change_bytes, sum->peak_change_bytes);
        sums[bucket] = (Cell){0};
    }
    json_end(json);
    write_crossings(json, crossings);
    json_put_integer(json, NULL, bundle->key.tag);
    json_end(json);
}

void page_tree_write(PageData *data, const char *key, const CallTree *tree)
{
    enum { LOCATION_CUT = -1, LOCATION_UNKNOWN = -2 };
    JsonWriter *json = data->json;
    json_begin_object(json, key);
    json_begin_array(json, "nodes");
    for (guint id = 1; id < tree->nodes->len && id <= data->limits.nodes; id++) {
        const CallNode *node = call_tree_node(tree, id);
        int64_t remark = node->frame->function == remark_on_cut ? LOCATION_CUT : LOCATION_UNKNOWN;
        JSON_PUT_INTEGERS(json, node->parent->id,
                          node->frame->location ? numbering_index(&data->locations, node->frame->location)
                                                : remark);
    }
    json_end(json);
    g_autoptr(GPtrArray) bundles = bundle_cells(data, tree);
    g_autofree Cell *sums = g_new0(Cell, AXIS_BUCKETS);
    json_begin_array(json, "tracks");
    for (guint i = 0; i < bundles->len; i++)
        write_bundle(data, bundles->pdata[i], sums);
    json_end(json);
    json_end(json);
}
