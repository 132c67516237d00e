/* Joins the data, the script and the style sheet, with as much detail as fits. */
#include "viewer/html/page.h"

#include "viewer/export/sink.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

#include <float.h>

enum { SIZE_LIMIT_BYTES = 8 * 1000 * 1000, LISTED_WARNINGS = 40, LISTED_PHASES = 100, SHELL_BYTES = 1000 };

/* In assets.S. */
extern const char page_script[];
extern const char page_style[];

/* Each is tried if the one before it made too large a page. Small stacks are the first to go. */
static const PageLimits LIMITS[] = {
    {200000, 4000, 128, 512, 64, 256, 12},
    {60000, 4000, 128, 128, 32, 256, 12},
    {20000, 3000, 128, 128, 16, 256, 12},
    {10000, 2000, 64, 64, 16, 256, 8},
    {10000, 2000, 64, 64, 8, 128, 8},
    {6000, 1500, 32, 32, 8, 64, 6},
    {3000, 1000, 16, 16, 4, 64, 4},
    {1500, 500, 8, 8, 2, 32, 2},
    {400, 150, 2, 3, 1, 16, 0},
};

static void write_run(const PageData *data)
{
    JsonWriter *json = data->json;
    const Profile *profile = data->profile;
    const View *view = data->view;
    uint64_t bucket_count = 0;
    for (uint32_t i = 0; i < profile->process_count; i++)
        bucket_count = MAX(bucket_count, data->histories[i]->first_bucket + data->histories[i]->levels->len);
    json_put_text(json, "filter", view->selection.filter);
    json_put_text(json, "focus", view->selection.focus);
    json_put_count(json, "calls", profile->totals.calls);
    json_put_flag(json, "hasRange", profile->has_range);
    json_put_flag(json, "hasSomeProcesses", profile->has_some_processes);
    json_put_flag(json, "isAtExit", profile_is_at_exit(profile));
    json_put_flag(json, "isComplete", profile->is_complete);
    json_put_flag(json, "hasSource", data->options.with_source);
    json_put_count(json, "sampleIntervalBytes", profile->sample_interval_bytes);
    json_put_count(json, "startNs", profile->start_ns);
    json_put_count(json, "endNs", profile->end_ns);
    json_put_count(json, "originNs", data->histories[0]->axis.origin_ns);
    json_put_count(json, "bucketNs", time_axis_width_ns(data->histories[0]->axis));
    json_put_count(json, "bucketCount", bucket_count);
    json_begin_array(json, "warnings");
    for (guint i = 0; i < MIN(view->warning_count, LISTED_WARNINGS); i++)
        json_put_text(json, NULL, view->warnings[i]);
    if (view->warning_count > LISTED_WARNINGS)
        json_put_text(json, NULL, "There are more notes: heapprof report --top 0 shows all.");
    json_end(json);
    json_put_phases(json, profile, LISTED_PHASES);
}

/* `data` has only its inputs set. Returns whether source text was written. */
static bool write_data(PageData data, const CallTree *callees, const CallTree *callers)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    data.locations = (Numbering){numbers, locations};
    json_begin_object(data.json, NULL);
    write_run(&data);
    page_processes_write(&data);
    page_threads_write(&data);
    page_lines_write(&data);
    page_tree_write(&data, "callees", callees);
    page_tree_write(&data, "callers", callers);
    page_diagnosis_write(&data);
    page_baseline_write(&data);
    bool has_source = page_code_write(&data);
    json_end(data.json);
    g_array_unref(data.listed);
    id_map_clear(&data.number_of_process);
    id_map_clear(&data.thread_of_track);
    id_map_clear(&data.line_of_row);
    return has_source;
}

static char *policy_hash(const char *text)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* The policy has the browser refuse every request, and every script but ours. */
static void print_document(FILE *stream, const char *json)
{
    g_autofree char *script_hash = policy_hash(page_script);
    g_autofree char *style_hash = policy_hash(page_style);
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'sha256-%s'\">\n"
            "<title>heapprof</title>\n<style>%s</style>\n<body>\n"
            "<noscript>This heap profile is drawn by a script; allow JavaScript to see it.</noscript>\n"
            "<script type=\"application/json\" id=\"profile\">%s</script>\n<script>%s</script>\n</html>\n",
            script_hash, style_hash, page_style, json, page_script);
}

/* Also adds each track's weight to its stack's. */
static GArray *list_tracks(const View *view, History *const *histories, double *stack_weights)
{
    IdMap total_of_stack = {0};
    for (uint32_t i = 0; i < view->stack_count; i++)
        id_map_set(&total_of_stack, view->stacks[i].stack, i + 1);
    g_autofree double *weights =
        history_weigh_tracks((const History *const *)histories, view->profile->process_count);
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(PageTrack));
    for (uint32_t process = 0; process < view->profile->process_count; process++) {
        for (guint i = 0; i < histories[process]->tracks->len; i++) {
            const Track *track = history_track(histories[process], i);
            PageTrack listed = {*track, process, weights[tracks->len],
                                id_map_get(&total_of_stack, track->stack)};
            g_array_append_val(tracks, listed);
            if (listed.total)
                stack_weights[listed.total - 1] += MAX(listed.weight, DBL_MIN);
        }
    }
    id_map_clear(&total_of_stack);
    return tracks;
}

static void coarsen_histories(const Profile *profile, GPtrArray *histories, uint32_t most_buckets)
{
    unsigned shift = profile_axis(profile, most_buckets).shift;
    if (histories->len && ((const History *)histories->pdata[0])->axis.shift == shift)
        return;
    g_ptr_array_set_size(histories, 0);
    for (uint32_t i = 0; i < profile->process_count; i++)
        g_ptr_array_add(histories, history_coarsen(profile->processes[i].history, shift));
}

static CallTree *grow_tree(const View *view, CallDirection direction, const double *weights)
{
    CallTree *tree =
        call_tree_new(view, (TreeStyle){direction, SHOW_ALL, SAME_LINE, .has_full_names = true}, weights);
    call_tree_grow(tree, LIMITS[0].nodes);
    return tree;
}

void page_prepare(LoadOptions *options)
{
    options->cells = CELLS_OF_CHANGES;
    options->selection.has_tagged_cells = true;
    options->keeps_runners_up = true;
}

bool page_print(FILE *stream, const Analysis *analysis, const PageOptions *options)
{
    const View *view = analysis->view;
    g_autoptr(GPtrArray) histories = g_ptr_array_new_with_free_func((GDestroyNotify)history_free);
    coarsen_histories(view->profile, histories, AXIS_BUCKETS);
    g_autofree double *weights = g_new0(double, view->stack_count + 1);
    g_autoptr(GArray) tracks = list_tracks(view, (History **)histories->pdata, weights);
    g_autoptr(CallTree) callees = grow_tree(view, TOWARDS_CALLEES, weights);
    g_autoptr(CallTree) callers = grow_tree(view, TOWARDS_CALLERS, weights);
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_source = false;
    size_t fixed_bytes = strlen(page_script) + strlen(page_style) + SHELL_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        coarsen_histories(view->profile, histories, LIMITS[i].buckets);
        JsonWriter json = {sink_appending(g_string_truncate(text, 0)), .layout = LAYOUT_SCRIPT};
        has_source = write_data((PageData){view->profile, view, analysis->diagnosis, *options,
                                           (History **)histories->pdata, tracks, LIMITS[i], .json = &json},
                                callees, callers);
        fclose(json.stream);
        if (fixed_bytes + text->len <= SIZE_LIMIT_BYTES)
            break;
    }
    print_document(stream, text->str);
    return has_source;
}
