/* The output of Valgrind's Massif: the heap's size over time, with trees of callers at its peak and its end.
 */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"

#include <inttypes.h>

enum { NS_PER_MS = 1000000 };

typedef struct {
    const Export *export;
    const PrunedTree *callers;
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
static void write_node(const Writer *writer, const uint64_t *sums, NodeId node, int depth,
                       uint64_t left_out_bytes)
{
    FILE *stream = writer->export->stream;
    g_autoptr(GArray) children = pruned_tree_children(writer->callers, node, sums);
    const char *label = node == NODE_ROOT ? "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."
                                          : writer->labels[pruned_tree_node(writer->callers, node)->frame];
    fprintf(stream, "%*sn%u: %" PRIu64 " %s\n", depth, "", children->len + (left_out_bytes > 0),
            sums[node] + left_out_bytes, label);
    for (guint i = 0; i < children->len; i++)
        write_node(writer, sums, g_array_index(children, NodeId, i), depth + 1, 0);
    if (left_out_bytes)
        fprintf(stream, "%*sn0: %" PRIu64 " 0x0: (left out by the filter)\n", depth + 1, "", left_out_bytes);
}

static void write_detailed_snapshot(Writer *writer, uint64_t time_ns, Figure figure)
{
    g_autofree uint64_t *sums = pruned_tree_sums(writer->callers, figure);
    uint64_t heap_bytes = writer->export->profile->totals.main[figure];
    write_snapshot(writer, time_ns, heap_bytes, figure == FIGURE_PEAK ? "peak" : "detailed");
    write_node(writer, sums, NODE_ROOT, 0, heap_bytes - sums[NODE_ROOT]);
}

static void write_massif(const Export *export)
{
    const Profile *profile = export->profile;
    const Timeline *timeline = &profile->timeline;
    g_autoptr(PrunedTree) callers = pruned_tree_invert(export->tree);
    g_auto(GStrv) labels = labels_of_frames(callers, LABEL_VALGRIND);
    Writer writer = {export, callers, labels, 0};
    fprintf(export->stream, "desc: heapprof%s%s\ncmd: %s\ntime_unit: ms\n", *export->caveats ? ". " : "",
            export->caveats, export->command);
    uint64_t peak_ns = MAX(profile_lead(profile)->peak_ns, timeline->start_ns);
    uint64_t peak_bucket = MIN((peak_ns - timeline->start_ns) / timeline->bucket_ns, timeline->length - 1);
    for (uint32_t i = 0; i < timeline->length; i++) {
        if (i == peak_bucket)
            write_detailed_snapshot(&writer, peak_ns, FIGURE_PEAK);
        else
            write_snapshot(&writer, timeline->start_ns + i * timeline->bucket_ns,
                           timeline->points[i].live_bytes, "empty");
    }
    write_detailed_snapshot(&writer, profile->end_ns, FIGURE_LIVE);
}

const ExportFormat massif_format = {
    .name = "massif",
    .write = write_massif,
    .suffix = "massif.out",
    .viewer = "read it with ms_print or massif-visualizer",
    .style = {.has_full_names = true},
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_PEAK,
    .held = FIGURE_BIT(FIGURE_PEAK) | FIGURE_BIT(FIGURE_LIVE),
};
