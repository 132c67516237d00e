/* speedscope's JSON: one sampled profile for each figure, over shared frames. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/json/json.h"

#include <inttypes.h>

static void write_frames(const Export *export)
{
    FILE *stream = export->stream;
    g_auto(GStrv) names = labels_of_frames(export->tree, LABEL_SHORT);
    g_auto(GStrv) files = labels_of_frames(export->tree, LABEL_FILE);
    for (guint i = 0; names[i]; i++) {
        fputs(i ? ",\n{\"name\":" : "\n{\"name\":", stream);
        json_text_print(stream, names[i]);
        if (*files[i]) {
            fputs(",\"file\":", stream);
            json_text_print(stream, files[i]);
        }
        if (pruned_tree_frame(export->tree, i)->line)
            fprintf(stream, ",\"line\":%u", pruned_tree_frame(export->tree, i)->line);
        fputc('}', stream);
    }
}

static void write_profile(const Export *export, Figure figure)
{
    const PrunedTree *tree = export->tree;
    FILE *stream = export->stream;
    fprintf(stream,
            "{\"type\":\"sampled\",\"name\":\"%s\",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64
            ",\"samples\":[",
            profile_figure_words(export->profile, figure)->title, figure == FIGURE_CALLS ? "none" : "bytes",
            export->profile->selected.main[figure]);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        uint64_t weight = tip->figures.main[figure];
        if (!weight)
            continue;
        fputs(weights->len ? ",\n[" : "\n[", stream);
        g_array_append_val(weights, weight);
        pruned_tree_path(tree, tip->node, path);
        for (guint depth = path->len; depth-- > 0;)
            fprintf(stream, "%u%c", g_array_index(path, uint32_t, depth), depth ? ',' : ']');
    }
    fputs("],\n\"weights\":[", stream);
    for (guint i = 0; i < weights->len; i++)
        fprintf(stream, "%s%" PRIu64, i ? "," : "", g_array_index(weights, uint64_t, i));
    fputs("]}", stream);
}

static void write_speedscope(const Export *export)
{
    FILE *stream = export->stream;
    g_autofree char *name = g_strchomp(g_strconcat(export->command, "  ", export->caveats, NULL));
    fprintf(stream,
            "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
            "\"exporter\":\"heapprof@" PACKAGE_VERSION "\",\"activeProfileIndex\":%d,\n\"name\":",
            (int)export->figure);
    json_text_print(stream, name);
    fputs(",\n\"shared\":{\"frames\":[", stream);
    write_frames(export);
    fputs("]},\n\"profiles\":[\n", stream);
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++) {
        write_profile(export, figure);
        fputs(figure + 1 < MAIN_FIGURE_COUNT ? ",\n" : "]}\n", stream);
    }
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
