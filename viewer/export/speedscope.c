/* speedscope's JSON: one sampled profile for each figure, over shared frames. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/json/writer.h"

static void write_frames(JsonWriter *json, const PrunedTree *tree)
{
    g_auto(GStrv) names = labels_of_frames(tree, LABEL_SHORT);
    g_auto(GStrv) files = labels_of_frames(tree, LABEL_FILE);
    json_begin_array(json, "frames");
    for (guint i = 0; names[i]; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", names[i]);
        if (*files[i])
            json_put_text(json, "file", files[i]);
        if (pruned_tree_frame(tree, i)->line)
            json_put_count(json, "line", pruned_tree_frame(tree, i)->line);
        json_end(json);
    }
    json_end(json);
}

static void write_profile(JsonWriter *json, const Export *export, Figure figure)
{
    const PrunedTree *tree = export->tree;
    json_begin_object(json, NULL);
    json_put_text(json, "type", "sampled");
    json_put_text(json, "name", profile_figure_words(export->profile, figure)->title);
    json_put_text(json, "unit", figure == FIGURE_CALLS ? "none" : "bytes");
    json_put_count(json, "startValue", 0);
    json_put_count(json, "endValue", export->profile->selected.main[figure]);
    json_begin_array(json, "samples");
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        if (!tip->figures.main[figure])
            continue;
        json_begin_array(json, NULL);
        pruned_tree_path(tree, tip->node, path);
        for (guint depth = path->len; depth-- > 0;)
            json_put_count(json, NULL, g_array_index(path, uint32_t, depth));
        json_end(json);
    }
    json_end(json);
    json_begin_array(json, "weights");
    for (guint i = 0; i < tree->tips->len; i++)
        if (g_array_index(tree->tips, TreeTip, i).figures.main[figure])
            json_put_count(json, NULL, g_array_index(tree->tips, TreeTip, i).figures.main[figure]);
    json_end(json);
    json_end(json);
}

static void write_speedscope(const Export *export)
{
    JsonWriter *json = &(JsonWriter){export->stream, .layout = LAYOUT_ROWS};
    json_begin_object(json, NULL);
    json_put_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_text(json, "exporter", "heapprof@" PACKAGE_VERSION);
    json_put_count(json, "activeProfileIndex", export->figure);
    json_take_text(json, "name", g_strchomp(g_strconcat(export->command, "  ", export->caveats, NULL)));
    json_begin_object(json, "shared");
    write_frames(json, export->tree);
    json_end(json);
    json_begin_array(json, "profiles");
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        write_profile(json, export, figure);
    json_end(json);
    json_end(json);
}

const ExportFormat speedscope_format = {
    .name = "speedscope",
    .write = write_speedscope,
    .suffix = "speedscope.json",
    .viewer = "open it in speedscope, and choose Left Heavy",
    .style = {.lines = LINES_OWN},
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES,
    .held = MAIN_FIGURES,
};
