/* Joins the data, the script and the style sheet, with as much detail as fits. */
#include "viewer/html/page.h"

#include "analyzer/history/series_merge.h"
#include "viewer/export/sink.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

enum { SIZE_LIMIT_BYTES = 8 * 1000 * 1000, LISTED_WARNINGS = 40, LISTED_PHASES = 100, SHELL_BYTES = 1000 };

/* In assets.S. */
extern const char page_script[];
extern const char page_style[];

/* Each is tried if the one before it made too large a page. Small stacks are the first to go. */
static const PageLimits LIMITS[] = {
    {60000, 4000, 128, 256, 12}, {20000, 3000, 128, 256, 12}, {10000, 2000, 64, 256, 8},
    {10000, 2000, 64, 128, 8},   {6000, 1500, 32, 64, 6},     {3000, 1000, 16, 64, 4},
    {1500, 500, 8, 32, 2},       {400, 150, 2, 16, 0},
};

static void write_run(const PageData *data)
{
    JsonWriter *json = data->json;
    const Profile *profile = data->profile;
    json_put_text(json, "command", profile_lead(profile)->command);
    json_put_text(json, "allocator", profile_lead(profile)->allocator);
    json_put_text(json, "filter", profile->filter);
    json_put_text(json, "focus", profile->focus);
    json_put_flag(json, "isComplete", profile->is_complete);
    json_put_flag(json, "hasSource", data->with_source);
    json_put_count(json, "sampleIntervalBytes", profile->sample_interval_bytes);
    json_put_count(json, "startNs", profile->start_ns);
    json_put_count(json, "endNs", profile->end_ns);
    json_put_count(json, "originNs", data->series->origin_ns);
    json_put_count(json, "bucketNs", data->series->bucket_ns);
    json_put_integer(json, "bucketCount", series_bucket_count(data->series));
    json_begin_array(json, "warnings");
    for (guint i = 0; i < MIN(profile->warnings->len, LISTED_WARNINGS); i++)
        json_put_text(json, NULL, g_ptr_array_index(profile->warnings, i));
    if (profile->warnings->len > LISTED_WARNINGS)
        json_put_text(json, NULL, "There are more notes: heapprof report --top 0 shows all.");
    json_end(json);
    json_put_phases(json, profile, LISTED_PHASES);
}

/* `data` has only its inputs set. Returns whether source text was written. */
static bool write_data(PageData data, const StackTree *callees, const StackTree *callers)
{
    data.frames = g_array_new(FALSE, FALSE, sizeof(FrameId));
    data.locations = g_ptr_array_new();
    data.location_numbers = g_hash_table_new(NULL, NULL);
    json_begin_object(data.json, NULL);
    write_run(&data);
    page_owners_write(&data);
    page_lines_write(&data);
    page_tree_write(&data, "callees", callees, false);
    page_tree_write(&data, "callers", callers, true);
    page_diagnosis_write(&data);
    bool has_source = page_code_write(&data);
    json_end(data.json);
    id_map_clear(&data.owner_of_track);
    id_map_clear(&data.line_of_row);
    id_map_clear(&data.number_of_frame);
    g_array_unref(data.frames);
    g_ptr_array_unref(data.locations);
    g_hash_table_unref(data.location_numbers);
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

bool page_print(FILE *stream, const Profile *profile, Series *series, bool with_source)
{
    g_autofree double *weights = series_track_weights(series);
    g_auto(StackTree) callees = stack_tree_of_callees(profile->stacks, series, weights, LIMITS[0].nodes);
    g_auto(StackTree) callers = stack_tree_of_callers(profile->stacks, series, weights, LIMITS[0].nodes);
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_source = false;
    size_t fixed_bytes = strlen(page_script) + strlen(page_style) + SHELL_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        while (series_bucket_count(series) > LIMITS[i].buckets)
            series_coarsen(series);
        JsonWriter json = {sink_appending(g_string_truncate(text, 0)), .layout = LAYOUT_SCRIPT};
        has_source = write_data((PageData){.profile = profile,
                                           .series = series,
                                           .weights = weights,
                                           .limits = LIMITS[i],
                                           .with_source = with_source,
                                           .json = &json},
                                &callees, &callers);
        fclose(json.stream);
        if (fixed_bytes + text->len <= SIZE_LIMIT_BYTES)
            break;
    }
    print_document(stream, text->str);
    return has_source;
}
