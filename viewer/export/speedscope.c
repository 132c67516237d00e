/* speedscope's JSON: one sampled profile for each figure, over shared frames. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/json/writer.h"

static void write_frames(JsonWriter *json, const CallTree *tree)
{
    g_auto(GStrv) names = labels_of_frames(tree, LABEL_SHORT);
    g_auto(GStrv) files = labels_of_frames(tree, LABEL_FILE);
    json_begin_array(json, "frames");
    for (guint i = 0; names[i]; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", names[i]);
        if (*files[i])
            json_put_text(json, "file", files[i]);
        const TreeFrame *frame = tree->frames.list->pdata[i];
        if (frame->line)
            json_put_count(json, "line", frame->line);
        json_end(json);
    }
    json_end(json);
}

static void write_profile(JsonWriter *json, const Export *export, Figure figure)
{
    const GArray *tips = export->tips.list;
    json_begin_object(json, NULL);
    json_put_text(json, "type", "sampled");
    json_put_text(json, "name", export_title(export, figure));
    json_put_text(json, "unit", figure == FIGURE_CALLS ? "none" : "bytes");
    json_put_count(json, "startValue", 0);
    json_put_count(json, "endValue",
                   export->is_retained ? call_tree_node(export->tree, 0)->figures[figure]
                                       : export->view->totals.main[figure]);
    json_begin_array(json, "samples");
    for (guint i = 0; i < tips->len; i++) {
        const Tip *tip = &g_array_index(tips, Tip, i);
        if (!tip->figures.main[figure])
            continue;
        json_begin_array(json, NULL);
        g_autoptr(GArray) path = tips_path(tip->node);
        for (guint depth = path->len; depth-- > 0;)
            json_put_count(json, NULL, g_array_index(path, uint32_t, depth));
        json_end(json);
    }
    json_end(json);
    json_begin_array(json, "weights");
    for (guint i = 0; i < tips->len; i++)
        if (g_array_index(tips, Tip, i).figures.main[figure])
            json_put_count(json, NULL, g_array_index(tips, Tip, i).figures.main[figure]);
    json_end(json);
    json_end(json);
}

static void write_speedscope(const Export *export)
{
    JsonWriter *json = &(JsonWriter){export->stream, .layout = LAYOUT_ROWS};
    json_begin_object(json, NULL);
    json_put_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_text(json, "exporter", "heapprof@" PACKAGE_VERSION);
    json_put_count(json, "activeProfileIndex", export->is_retained ? 0 : export->figure);
    json_take_text(json, "name", g_strchomp(g_strconcat(export->command, "  ", export->caveats, NULL)));
    json_begin_object(json, "shared");
    write_frames(json, export->tree);
    json_end(json);
    json_begin_array(json, "profiles");
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        if (!export->is_retained || figure == export->figure)
            write_profile(json, export, figure);
    json_end(json);
    json_end(json);
}

const ExportFormat speedscope_format = {
    .name = "speedscope",
    .write = write_speedscope,
    .suffix = "speedscope.json",
    .viewer = "open it in speedscope, and choose Left Heavy",
    .style = {.identity = SAME_OWN_LINE},
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES | FIGURE_BIT(FIGURE_RETAINED),
    .held = MAIN_FIGURES,
};
