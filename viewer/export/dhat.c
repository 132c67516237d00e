/* The JSON of Valgrind's DHAT, version 2, with lifetimes and without access counts. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/json/json.h"

#include <inttypes.h>

/* The viewer calls a stack short-lived if its mean lifetime is below SHORT_LIFETIME_US. */
enum { TICK_US = TICK_NS / 1000, SHORT_LIFETIME_US = TICK_US };

static void write_header(const Export *export)
{
    const Profile *profile = export->profile;
    const ProfileProcess *lead = profile_lead(profile);
    g_autofree char *mode = g_strconcat("heap", *export->caveats ? ". " : "", export->caveats, NULL);
    fputs("{\"dhatFileVersion\":2,\"verb\":\"Allocated\",\"bklt\":true,\"bkacc\":false,\"tu\":\"µs\","
          "\"Mtu\":\"s\",\n\"mode\":",
          export->stream);
    json_text_print(export->stream, mode);
    fputs(",\n\"cmd\":", export->stream);
    json_text_print(export->stream, export->command);
    fprintf(export->stream, ",\n\"pid\":%u,\"tuth\":%d,\"tg\":%" PRIu64 ",\"te\":%" PRIu64 ",\n", lead->pid,
            SHORT_LIFETIME_US, (MAX(lead->peak_ns, profile->start_ns) - profile->start_ns) / 1000,
            MAX((profile->end_ns - profile->start_ns) / 1000, 1));
}

static void write_figures(FILE *stream, const Figures *figures)
{
    /* The maxima of merged stacks do not add up, and no stack's count of blocks at its maximum is kept. */
    uint64_t max_bytes = MAX(figures->max_live_bytes, MAX(figures->peak_bytes, figures->live_bytes));
    uint64_t max_blocks = max_bytes == figures->peak_bytes ? figures->peak_blocks : figures->live_blocks;
    if (max_bytes > MAX(figures->peak_bytes, figures->live_bytes)) {
        double share = (double)max_bytes / (double)MAX(figures->bytes, max_bytes);
        max_blocks = MAX((uint64_t)(share * (double)figures->calls + 0.5), 1);
    }
    fprintf(stream,
            "\"tb\":%" PRIu64 ",\"tbk\":%" PRIu64 ",\"tl\":%.0f,\"mb\":%" PRIu64 ",\"mbk\":%" PRIu64
            ",\"gb\":%" PRIu64 ",\"gbk\":%" PRIu64 ",\"eb\":%" PRIu64 ",\"ebk\":%" PRIu64,
            figures->bytes, figures->calls, (double)figures->lifetime_ticks * TICK_US, max_bytes, max_blocks,
            figures->peak_bytes, figures->peak_blocks, figures->live_bytes, figures->live_blocks);
}

static void write_dhat(const Export *export)
{
    const PrunedTree *tree = export->tree;
    FILE *stream = export->stream;
    write_header(export);
    fputs("\"pps\":[", stream);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        fputs(i ? ",\n{" : "\n{", stream);
        write_figures(stream, &tip->figures);
        fputs(",\"fs\":[", stream);
        pruned_tree_path(tree, tip->node, path);
        for (guint depth = 0; depth < path->len; depth++)
            fprintf(stream, depth ? ",%u" : "%u", g_array_index(path, uint32_t, depth) + 1);
        fputs("]}", stream);
    }
    fputs("],\n\"ftbl\":[\"[root]\"", stream);
    g_auto(GStrv) labels = labels_of_frames(tree, LABEL_VALGRIND);
    for (char **label = labels; *label; label++) {
        fputs(",\n", stream);
        json_text_print(stream, *label);
    }
    fputs("]}\n", stream);
}

const ExportFormat dhat_format = {
    .name = "dhat",
    .write = write_dhat,
    .suffix = "dhat.json",
    .viewer = "load it in Valgrind's dh_view.html",
    .style = {.has_full_names = true},
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_BYTES,
    .held = MAIN_FIGURES,
};
