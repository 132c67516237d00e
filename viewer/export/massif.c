/*
 * The output of Valgrind's Massif: the heap's size over time, with trees of callers at its peak and its end.
 */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"

#include <inttypes.h>

enum { NS_PER_MS = 1000000 };

typedef struct {
    const Export *export;
    char **labels;
    unsigned snapshot_count;
} Writer;

static void write_snapshot(Writer *writer, uint64_t time_ns, uint64_t heap_bytes, const char *kind)
{
    uint64_t start_ns = writer->export->profile->start_ns;
    fprintf(writer->export->stream,
            "#-----------\nsnapshot=%u\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRIu64
            "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            writer->snapshot_count++, (MAX(time_ns, start_ns) - start_ns) / NS_PER_MS, heap_bytes, kind);
}

/* `left_out_bytes` is what the filters keep out of the tree, and makes one more child. */
static void write_node(const Writer *writer, Figure figure, const CallNode *node, int depth,
                       uint64_t left_out_bytes)
{
    FILE *stream = writer->export->stream;
    g_autoptr(GPtrArray) children = call_node_rank_branches(node, figure, false);
    const char *label = !node->frame ? "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."
                                     : writer->labels[node->frame->index];
    fprintf(stream, "%*sn%u: %" PRIu64 " %s\n", depth, "", children->len + (left_out_bytes > 0),
            node->figures[figure] + left_out_bytes, label);
    for (guint i = 0; i < children->len; i++)
        write_node(writer, figure, children->pdata[i], depth + 1, 0);
    if (left_out_bytes)
        fprintf(stream, "%*sn0: %" PRIu64 " 0x0: (left out by the filter)\n", depth + 1, "", left_out_bytes);
}

static void write_detailed_snapshot(Writer *writer, uint64_t time_ns, Figure figure)
{
    const CallNode *root = call_tree_node(writer->export->tree, 0);
    uint64_t heap_bytes = writer->export->profile->totals.main[figure];
    write_snapshot(writer, time_ns, heap_bytes, figure == FIGURE_PEAK ? "peak" : "detailed");
    write_node(writer, figure, root, 0, heap_bytes - root->figures[figure]);
}

static void write_massif(const Export *export)
{
    const Profile *profile = export->profile;
    const History *history = profile_peaking(profile)->history;
    g_auto(GStrv) labels = labels_of_frames(export->tree, LABEL_VALGRIND);
    Writer writer = {export, labels, 0};
    fprintf(export->stream, "desc: heapprof%s%s\ncmd: %s\ntime_unit: ms\n", *export->caveats ? ". " : "",
            export->caveats, export->command);
    uint64_t peak_ns = profile_peaking(profile)->peak_ns;
    uint64_t peak_bucket = MIN(amount_less(time_axis_bucket(history->axis, peak_ns), history->first_bucket),
                               history->levels->len - 1);
    for (uint32_t i = 0; i < history->levels->len; i++) {
        if (i == peak_bucket)
            write_detailed_snapshot(&writer, peak_ns, FIGURE_PEAK);
        else
            write_snapshot(&writer, history_time_ns(history, i), history_level(history, i)->live_bytes,
                           "empty");
    }
    write_detailed_snapshot(&writer, profile->end_ns, FIGURE_LIVE);
}

const ExportFormat massif_format = {
    .name = "massif",
    .write = write_massif,
    .suffix = "massif.out",
    .viewer = "read it with ms_print or massif-visualizer",
    .style = {TOWARDS_CALLERS, .has_full_names = true},
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_PEAK,
    .held = FIGURE_BIT(FIGURE_PEAK) | FIGURE_BIT(FIGURE_LIVE),
};
