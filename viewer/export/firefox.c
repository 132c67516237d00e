/*
 * The Firefox Profiler's processed format, at version 47; the profiler upgrades old versions as it loads
 * them. Each cohort is written as one block, at an address of its own, so that the retained-memory view
 * works.
 */
#include "viewer/export/firefox_table.h"
#include "viewer/export/firefox_tracks.h"
#include "viewer/export/labels.h"

enum { CATEGORY_OTHER, CATEGORY_OWN, CATEGORY_LIBRARY };
enum { MOST_PHASE_MARKERS = 1000 };

typedef struct {
    const Export *export;
    JsonWriter *json;
    TimeAxis axis;
    char **names; /* of the tree's frames */
    char **files;
} Writer;

/* The part of the tree that one track uses. The maps give rows, plus one. */
typedef struct {
    FirefoxTable *stacks;
    FirefoxTable *frames;
    FirefoxTable *functions;
    GPtrArray *strings;
    IdMap stack_of_node;
    IdMap frame_of_frame;
    GHashTable *function_of_text;
} TrackTables;

/* The file's times are in milliseconds from the start of the range. Tables hold thousandths of those. */
static int64_t microseconds(const Profile *profile, uint64_t time_ns)
{
    return (int64_t)(CLAMP(time_ns, profile->start_ns, profile->end_ns) - profile->start_ns) / 1000;
}

static int64_t bucket_microseconds(const Writer *writer, uint64_t bucket)
{
    return microseconds(writer->export->profile,
                        time_axis_start_ns(writer->axis, bucket) + time_axis_width_ns(writer->axis) / 2);
}

/* `weight_type` may be NULL. */
static void write_table(JsonWriter *json, const char *key, const FirefoxTable *table, const char *columns,
                        const char *weight_type)
{
    json_begin_object(json, key);
    if (weight_type)
        json_put_text(json, "weightType", weight_type);
    firefox_table_write(table, columns, json);
    json_end(json);
}

static int64_t add_string(TrackTables *tables, const char *text)
{
    g_ptr_array_add(tables->strings, (char *)text);
    return tables->strings->len - 1;
}

static int64_t function_row(const Writer *writer, TrackTables *tables, uint32_t frame)
{
    g_autofree char *key = g_strconcat(writer->names[frame], "\n", writer->files[frame], NULL);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tables->function_of_text, key));
    if (!number) {
        int64_t name = add_string(tables, writer->names[frame]);
        int64_t file = *writer->files[frame] ? add_string(tables, writer->files[frame]) : CELL_NULL;
        number = firefox_table_add(tables->functions, name, file) + 1;
        g_hash_table_insert(tables->function_of_text, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static int64_t stack_row(const Writer *writer, TrackTables *tables, uint32_t id)
{
    if (!id)
        return CELL_NULL;
    if (!id_map_get(&tables->stack_of_node, id)) {
        const CallNode *node = call_tree_node(writer->export->tree, id);
        const TreeFrame *frame = node->frame;
        int category = !frame->location           ? CATEGORY_OTHER
                       : tree_frame_is_own(frame) ? CATEGORY_OWN
                                                  : CATEGORY_LIBRARY;
        int64_t prefix = stack_row(writer, tables, node->parent->id);
        if (!id_map_get(&tables->frame_of_frame, frame->index)) {
            int64_t function = function_row(writer, tables, frame->index);
            int64_t line = frame->line ? frame->line : CELL_NULL;
            id_map_set(&tables->frame_of_frame, frame->index,
                       firefox_table_add(tables->frames, function, line, category) + 1);
        }
        int64_t frame_row = id_map_get(&tables->frame_of_frame, frame->index) - 1;
        id_map_set(&tables->stack_of_node, id,
                   firefox_table_add(tables->stacks, frame_row, prefix, category) + 1);
    }
    return id_map_get(&tables->stack_of_node, id) - 1;
}

/* Samples are what the profiler shows first, and what it draws in a track. */
static void write_samples(const Writer *writer, TrackTables *tables, const GArray *cohorts)
{
    Figure figure = writer->export->figure;
    bool is_bytes = figure == FIGURE_BYTES || figure == FIGURE_LIVE;
    g_autoptr(FirefoxTable) samples = firefox_table_new(3);
    uint64_t weight = 0;
    for (guint i = 0; i < cohorts->len; i++) {
        const Cohort *cohort = &g_array_index(cohorts, Cohort, i);
        if (figure != FIGURE_LIVE || cohort->ended == COHORT_LIVE)
            weight += is_bytes ? cohort->bytes : cohort->calls;
        if (!weight ||
            (i + 1 < cohorts->len && cohort[1].born == cohort->born && cohort[1].node == cohort->node))
            continue;
        (void)firefox_table_add(samples, bucket_microseconds(writer, cohort->born),
                                stack_row(writer, tables, cohort->node), weight);
        weight = 0;
    }
    write_table(writer->json, "samples", samples, "time/1000 stack weight", is_bytes ? "bytes" : "samples");
}

static void write_allocations(const Writer *writer, TrackTables *tables, const FirefoxTrack *track)
{
    g_autoptr(FirefoxTable) events = firefox_table_new(5);
    for (guint i = 0; i < track->cohorts->len; i++) {
        const Cohort *cohort = &g_array_index(track->cohorts, Cohort, i);
        if (!cohort->bytes)
            continue;
        int64_t stack = stack_row(writer, tables, cohort->node);
        (void)firefox_table_add(events, bucket_microseconds(writer, cohort->born), cohort->bytes, stack,
                                i + 1, track->tid);
        if (cohort->ended != COHORT_LIVE)
            (void)firefox_table_add(events, bucket_microseconds(writer, cohort->ended), -cohort->bytes, stack,
                                    i + 1, track->tid);
    }
    firefox_table_sort(events);
    write_table(writer->json, "nativeAllocations", events, "time/1000 weight stack memoryAddress threadId",
                "bytes");
}

static void write_markers(const Writer *writer, TrackTables *tables, bool is_lead)
{
    const Profile *profile = writer->export->profile;
    g_autoptr(FirefoxTable) markers = firefox_table_new(2);
    if (is_lead)
        (void)firefox_table_add(markers, microseconds(profile, profile_peaking(profile)->peak_ns),
                                add_string(tables, "heap peak"));
    for (guint i = 0; is_lead && i < profile_lead(profile)->phases->len && markers->len <= MOST_PHASE_MARKERS;
         i++) {
        const Phase *phase = &g_array_index(profile_lead(profile)->phases, Phase, i);
        if (phase->time_ns >= profile->start_ns)
            (void)firefox_table_add(markers, microseconds(profile, phase->time_ns),
                                    add_string(tables, phase->name));
    }
    firefox_table_sort(markers);
    write_table(writer->json, "markers", markers,
                "startTime/1000 name endTime=null phase=0 category=0 data=null", NULL);
}

static void write_stack_tables(JsonWriter *json, const TrackTables *tables)
{
    write_table(json, "stackTable", tables->stacks, "frame prefix category subcategory=0", NULL);
    write_table(json, "frameTable", tables->frames,
                "func line category subcategory=0 address=-1 inlineDepth=0 nativeSymbol=null innerWindowID=0 "
                "implementation=null column=null",
                NULL);
    write_table(json, "funcTable", tables->functions,
                "name fileName isJS=false relevantForJS=false resource=-1 lineNumber=null columnNumber=null",
                NULL);
    g_autoptr(FirefoxTable) empty = firefox_table_new(4);
    write_table(json, "resourceTable", empty, "lib name host type", NULL);
    write_table(json, "nativeSymbols", empty, "libIndex address name functionSize", NULL);
    json_begin_array(json, "stringArray");
    for (guint i = 0; i < tables->strings->len; i++)
        json_take_text(json, NULL, labels_plain_text(g_ptr_array_index(tables->strings, i)));
    json_end(json);
}

static void write_track(const Writer *writer, const FirefoxTrack *track, bool is_lead)
{
    JsonWriter *json = writer->json;
    g_autoptr(FirefoxTable) stacks = firefox_table_new(3);
    g_autoptr(FirefoxTable) frames = firefox_table_new(3);
    g_autoptr(FirefoxTable) functions = firefox_table_new(2);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GHashTable) function_of_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TrackTables tables = {stacks, frames, functions, strings, {0}, {0}, function_of_text};
    json_begin_object(json, NULL);
    json_take_text(json, "name", labels_plain_text(track->name));
    json_take_text(json, "processName", labels_plain_text(track->process->name));
    json_take_text(json, "pid", g_strdup_printf("%u", track->process->pid));
    json_put_count(json, "tid", track->tid);
    json_put_flag(json, "isMainThread", track->is_main);
    json_put_literal(json,
                     "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
                     "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[]");
    write_samples(writer, &tables, track->cohorts);
    write_allocations(writer, &tables, track);
    write_markers(writer, &tables, is_lead);
    write_stack_tables(json, &tables);
    json_end(json);
    id_map_clear(&tables.stack_of_node);
    id_map_clear(&tables.frame_of_frame);
}

/* A counter's samples are changes. The profiler skips the first, and draws from the lowest level up. */
static void write_counter(JsonWriter *json, const Profile *profile, bool is_rss)
{
    const History *history = profile_lead(profile)->history;
    g_autoptr(FirefoxTable) samples = firefox_table_new(2);
    (void)firefox_table_add(samples, microseconds(profile, history_time_ns(history, 0)), 0);
    uint64_t level_bytes = 0;
    for (uint32_t i = 0; i <= history->levels->len; i++) {
        Level point = i < history->levels->len ? *history_level(history, i) : history->last;
        uint64_t bytes = is_rss ? point.rss_bytes : point.live_bytes;
        uint64_t time_ns = history_time_ns(history, i) + time_axis_width_ns(history->axis) / 2;
        (void)firefox_table_add(samples, microseconds(profile, time_ns), bytes - level_bytes);
        level_bytes = bytes;
    }
    const char *name = is_rss ? "RSS" : "Live heap";
    json_begin_object(json, NULL);
    json_put_text(json, "name", name);
    json_put_text(json, "description", name);
    json_take_text(json, "pid", g_strdup_printf("%u", profile_lead(profile)->pid));
    json_put_literal(json, "\"category\":\"Memory\",\"mainThreadIndex\":0");
    /* "display" is from a later version, and is kept on upgrading; without it both tracks read "Memory". */
    json_begin_object(json, "display");
    json_put_text(json, "label", name);
    json_put_text(json, "color", is_rss ? "blue" : "orange");
    json_put_literal(json,
                     "\"graphType\":\"line-accumulated\",\"unit\":\"bytes\",\"markerSchemaLocation\":null,"
                     "\"sortWeight\":20");
    json_end(json);
    json_begin_array(json, "sampleGroups");
    json_begin_object(json, NULL);
    json_put_count(json, "id", 0);
    write_table(json, "samples", samples, "time/1000 count number=0", NULL);
    json_end(json);
    json_end(json);
    json_end(json);
}

static void write_meta(const Writer *writer)
{
    const Export *export = writer->export;
    JsonWriter *json = writer->json;
    json_begin_object(json, "meta");
    json_take_text(json, "product", g_strchomp(g_strconcat(export->command, "  ", export->caveats, NULL)));
    json_put_real(json, "interval", (double)time_axis_width_ns(writer->axis) / 1e6);
    json_put_real(json, "profilingEndTime", (double)(microseconds(export->profile, UINT64_MAX) + 1) / 1000);
    json_put_literal(
        json,
        "\"version\":27,\"preprocessedProfileVersion\":47,\"importedFrom\":\"heapprof\",\"startTime\":0,"
        "\"profilingStartTime\":0,\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
        "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],"
        "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
        "{\"name\":\"Own code\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
        "{\"name\":\"Library\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}]");
    json_end(json);
}

static void write_firefox(const Export *export)
{
    JsonWriter *json = &(JsonWriter){export->stream, .layout = LAYOUT_ROWS};
    FirefoxTracks made = firefox_tracks_make(export);
    g_autoptr(GArray) tracks = made.tracks;
    g_auto(GStrv) names = labels_of_frames(export->tree, LABEL_FUNCTION);
    g_auto(GStrv) files = labels_of_frames(export->tree, LABEL_FILE);
    Writer writer = {export, json, made.axis, names, files};
    json_begin_object(json, NULL);
    write_meta(&writer);
    json_put_literal(json, "\"libs\":[]");
    json_begin_array(json, "counters");
    write_counter(json, export->profile, false);
    write_counter(json, export->profile, true);
    json_end(json);
    json_begin_array(json, "threads");
    for (guint i = 0; i < tracks->len; i++)
        write_track(&writer, &g_array_index(tracks, FirefoxTrack, i), i == 0);
    json_end(json);
    json_end(json);
}

#define TIMED_FIGURES (FIGURE_BIT(FIGURE_CALLS) | FIGURE_BIT(FIGURE_BYTES) | FIGURE_BIT(FIGURE_LIVE))

const ExportFormat firefox_format = {
    .name = "firefox",
    .write = write_firefox,
    .suffix = "firefox.json",
    .viewer = "load it in the Firefox Profiler, at profiler.firefox.com",
    .default_max_bytes = MEBIBYTES(32),
    .default_figure = FIGURE_CALLS,
    .choices = TIMED_FIGURES,
    .held = TIMED_FIGURES,
    .cells = CELLS_OF_LIFETIMES,
};
