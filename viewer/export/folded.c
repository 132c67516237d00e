/* Folded stacks: on each line the frames from the outermost in, joined by semicolons, and a count. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"

#include <inttypes.h>

static void write_folded(const Export *export)
{
    const GArray *tips = export->tips.list;
    g_auto(GStrv) labels = labels_of_frames(export->tree, LABEL_SHORT);
    /* Rust's array types, such as [u8; 7], would split a frame. */
    for (char **label = labels; *label; label++)
        g_strdelimit(*label, ";", ',');
    for (guint i = 0; i < tips->len; i++) {
        const Tip *tip = &g_array_index(tips, Tip, i);
        g_autoptr(GArray) path = tips_path(tip->node);
        for (guint depth = path->len; depth-- > 0;) {
            fputs_unlocked(labels[g_array_index(path, uint32_t, depth)], export->stream);
            putc_unlocked(depth ? ';' : ' ', export->stream);
        }
        fprintf(export->stream, "%" PRIu64 "\n", tip->figures.main[export->figure]);
    }
}

const ExportFormat folded_format = {
    .name = "folded",
    .write = write_folded,
    .suffix = ".folded",
    .viewer = "draw it with flamegraph.pl or inferno-flamegraph",
    .style = {.identity = SAME_OWN_LINE},
    .default_max_bytes = MEBIBYTES(32),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES | FIGURE_BIT(FIGURE_RETAINED),
};
