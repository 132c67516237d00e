/* Writes who holds the live blocks: the trees of the scans, and the path of a finding. */
#include "analyzer/profile/holder_wording.h"
#include "viewer/html/page_data.h"

/* A step whose line was not kept opens nothing. */
static void write_place(PageData *data, const HolderStep *step)
{
    JsonWriter *json = data->json;
    json_begin_array(json, NULL);
    json_put_text(json, NULL, step->name);
    json_put_integer(json, NULL, (int64_t)id_map_get(&data->line_of_row, step->row) - 1);
    json_put_integer(json, NULL, numbering_index(&data->locations, step->location));
    json_end(json);
}

static void write_root(JsonWriter *json, const char *key, RootKind root, const char *name)
{
    json_begin_object(json, key);
    json_put_text(json, "kind", root_kind_name(root));
    json_take_text(json, "words", holder_root_wording(root, name));
    json_end(json);
}

void page_holders_write(PageData *data, const HolderTree *tree, size_t most_steps)
{
    JsonWriter *json = data->json;
    g_autoptr(GArray) ranked = holder_tree_rank(tree, SIZE_MAX);
    g_autofree int64_t *places = g_new(int64_t, tree->steps->len);
    uint64_t unlisted_bytes = 0;
    int64_t count = 0;
    json_begin_object(json, "holders");
    json_begin_array(json, "steps");
    for (guint i = 0; i < ranked->len; i++) {
        uint32_t number = g_array_index(ranked, uint32_t, i);
        const HolderStep *step = holder_tree_step(tree, number);
        bool is_root = step->parent == HOLDER_STEP_NONE;
        if (i >= most_steps && !(is_root && root_is_lost(step->root))) {
            unlisted_bytes += is_root ? step->retained_bytes : 0;
            continue;
        }
        places[number] = count++;
        json_begin_array(json, NULL);
        JSON_PUT_INTEGERS(json, is_root ? -1 : places[step->parent], step->retained_bytes,
                          step->retained_blocks, step->closes_cycle);
        if (is_root)
            write_root(json, NULL, step->root, step->name);
        else
            write_place(data, step);
        json_end(json);
    }
    json_end(json);
    json_put_count(json, "unlistedBytes", unlisted_bytes);
    json_end(json);
}

void page_holding_write(PageData *data, const Holder *holder)
{
    JsonWriter *json = data->json;
    if (!holder->step_count)
        return;
    json_begin_object(json, "holding");
    write_root(json, "root", holder->root, holder->name);
    json_begin_array(json, "path");
    for (uint32_t i = 0; i < holder->step_count; i++)
        write_place(data, &holder->path[i]);
    json_end(json);
    json_end(json);
}
