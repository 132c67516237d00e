/* The JSON of Valgrind's DHAT, version 2, with lifetimes and without access counts. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/json/writer.h"

/* The viewer calls a stack short-lived if its mean lifetime is below SHORT_LIFETIME_US. */
enum { TICK_US = TICK_NS / 1000, SHORT_LIFETIME_US = TICK_US };

static void write_header(JsonWriter *json, const Export *export)
{
    const Profile *profile = export->profile;
    const ProfileProcess *peaking = profile_peaking(profile);
    json_put_literal(json, "\"dhatFileVersion\":2,\"verb\":\"Allocated\",\"bklt\":true,\"bkacc\":false");
    json_put_text(json, "tu", "µs");
    json_put_text(json, "Mtu", "s");
    json_take_text(json, "mode", g_strconcat("heap", *export->caveats ? ". " : "", export->caveats, NULL));
    json_put_text(json, "cmd", export->command);
    json_put_count(json, "pid", peaking->pid);
    json_put_count(json, "tuth", SHORT_LIFETIME_US);
    json_put_count(json, "tg", (MAX(peaking->peak_ns, profile->start_ns) - profile->start_ns) / 1000);
    json_put_count(json, "te", MAX((profile->end_ns - profile->start_ns) / 1000, 1));
}

static void write_figures(JsonWriter *json, const Figures *figures)
{
    /* The maxima of merged stacks do not add up, and no stack's count of blocks at its maximum is kept. */
    uint64_t max_bytes = MAX(figures->max_live_bytes, MAX(figures->peak_bytes, figures->live_bytes));
    uint64_t max_blocks = max_bytes == figures->peak_bytes ? figures->peak_blocks : figures->live_blocks;
    if (max_bytes > MAX(figures->peak_bytes, figures->live_bytes)) {
        double share = (double)max_bytes / (double)MAX(figures->bytes, max_bytes);
        max_blocks = MAX((uint64_t)(share * (double)figures->calls + 0.5), 1);
    }
    json_put_count(json, "tb", figures->bytes);
    json_put_count(json, "tbk", figures->calls);
    json_put_count(json, "tl", MIN(figures->lifetime_ticks, UINT64_MAX / TICK_US) * TICK_US);
    json_put_count(json, "mb", max_bytes);
    json_put_count(json, "mbk", max_blocks);
    json_put_count(json, "gb", figures->peak_bytes);
    json_put_count(json, "gbk", figures->peak_blocks);
    json_put_count(json, "eb", figures->live_bytes);
    json_put_count(json, "ebk", figures->live_blocks);
}

static void write_dhat(const Export *export)
{
    const GArray *tips = export->tips.list;
    JsonWriter *json = &(JsonWriter){export->stream, .layout = LAYOUT_ROWS};
    json_begin_object(json, NULL);
    write_header(json, export);
    json_begin_array(json, "pps");
    for (guint i = 0; i < tips->len; i++) {
        const Tip *tip = &g_array_index(tips, Tip, i);
        json_begin_object(json, NULL);
        write_figures(json, &tip->figures);
        json_begin_array(json, "fs");
        g_autoptr(GArray) path = tips_path(tip->node);
        for (guint depth = 0; depth < path->len; depth++)
            json_put_count(json, NULL, g_array_index(path, uint32_t, depth) + 1);
        json_end(json);
        json_end(json);
    }
    json_end(json);
    json_begin_array(json, "ftbl");
    json_put_text(json, NULL, "[root]");
    g_auto(GStrv) labels = labels_of_frames(export->tree, LABEL_VALGRIND);
    for (char **label = labels; *label; label++)
        json_put_text(json, NULL, *label);
    json_end(json);
    json_end(json);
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
