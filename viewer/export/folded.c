/* Folded stacks: on each line the frames from the outermost in, joined by semicolons, and a count. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"

#include <inttypes.h>

static void write_folded(const Export *export)
{
    const PrunedTree *tree = export->tree;
    g_auto(GStrv) labels = labels_of_frames(tree, LABEL_SHORT);
    /* Rust's array types, such as [u8; 7], would split a frame. */
    for (char **label = labels; *label; label++)
        g_strdelimit(*label, ";", ',');
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        pruned_tree_path(tree, tip->node, path);
        for (guint depth = path->len; depth-- > 0;) {
            fputs(labels[g_array_index(path, uint32_t, depth)], export->stream);
            fputc(depth ? ';' : ' ', export->stream);
        }
        fprintf(export->stream, "%" PRIu64 "\n", tip->figures.main[export->figure]);
    }
}

const ExportFormat folded_format = {
    .name = "folded",
    .write = write_folded,
    .suffix = ".folded",
    .viewer = "draw it with flamegraph.pl or inferno-flamegraph",
    .style = {.lines = LINES_OWN},
    .default_max_bytes = MEBIBYTES(32),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES,
};
