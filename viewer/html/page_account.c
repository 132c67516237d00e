/* Writes what one process's RSS was made of: over time, at its peak, page by page, and outside the heap. */
#include "analyzer/profile/memory_wording.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

enum { LISTED_STACKS = 40, LISTED_CALLERS = 5 };

/* The columns after the parts and the states. */
enum { COLUMN_STATIC = PART_COUNT + STATE_COUNT, COLUMN_MEMORY_FILES, COLUMN_COUNT };

static void write_stretch(const PageData *data, const PageStretch *stretch)
{
    json_begin_array(data->json, NULL);
    JSON_PUT_INTEGERS(data->json, stretch->address, stretch->live_bytes, stretch->pinned_bytes,
                      stretch->releasable_bytes, page_line_of_row(data, stretch->freed_row));
    for (size_t i = 0; i < STRETCH_PINNERS && stretch->pinners[i].row != ROW_NONE; i++)
        JSON_PUT_INTEGERS(data->json, page_line_of_row(data, stretch->pinners[i].row),
                          stretch->pinners[i].bytes);
    json_end(data->json);
}

static void write_map(const PageData *data, const RssPoint *point)
{
    JsonWriter *json = data->json;
    const PageCensus *census = point->census;
    json_begin_object(json, NULL);
    json_put_count(json, "timeNs", point->time_ns);
    json_put_count(json, "stretchBytes", census->stretch_bytes);
    json_begin_array(json, "stretches");
    for (guint i = 0; i < census->stretches->len; i++)
        write_stretch(data, &g_array_index(census->stretches, PageStretch, i));
    json_end(json);
    json_begin_array(json, "lines");
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        if (!id_map_get(&data->line_of_row, line->row))
            continue;
        json_begin_array(json, NULL);
        JSON_PUT_INTEGERS(json, page_line_of_row(data, line->row), line->resident_bytes, line->pinned_bytes,
                          line->left_gap_bytes, line->releasable_bytes);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

static uint64_t column_bytes(const RssPoint *point, unsigned column)
{
    if (column < PART_COUNT)
        return point->parts[column];
    if (column < COLUMN_STATIC)
        return point->facts.states[column - PART_COUNT].value;
    return column == COLUMN_STATIC ? point->static_data.bytes.value : point->facts.memory_file_bytes.value;
}

static const char *column_name(unsigned column)
{
    if (column < COLUMN_STATIC)
        return column < PART_COUNT ? rss_part_name(column) : page_state_name(column - PART_COUNT);
    return column == COLUMN_STATIC ? "static" : "memory_file";
}

/* A column that is all zeroes is left out. */
static void write_columns(JsonWriter *json, const char *key, const GPtrArray *points, unsigned first,
                          unsigned end)
{
    json_begin_object(json, key);
    for (unsigned column = first; column < end; column++) {
        bool has_bytes = false;
        for (guint i = 0; i < points->len; i++)
            has_bytes |= column_bytes(rss_point_at(points, i), column) > 0;
        if (!has_bytes)
            continue;
        json_begin_array(json, column_name(column));
        for (guint i = 0; i < points->len; i++)
            json_put_count(json, NULL, column_bytes(rss_point_at(points, i), column));
        json_end(json);
    }
    json_end(json);
}

static void write_points(JsonWriter *json, const GPtrArray *points)
{
    json_begin_array(json, "times");
    for (guint i = 0; i < points->len; i++)
        json_put_count(json, NULL, rss_point_at(points, i)->time_ns);
    json_end(json);
    json_begin_array(json, "isEstimate");
    for (guint i = 0; i < points->len; i++)
        json_put_integer(json, NULL, !rss_point_is_exact(rss_point_at(points, i)));
    json_end(json);
    write_columns(json, "parts", points, 0, PART_COUNT);
    write_columns(json, "states", points, PART_COUNT, COLUMN_COUNT);
}

static void write_mapped_lines(const PageData *data, const RssPoint *moment)
{
    json_begin_array(data->json, "mappedLines");
    for (guint i = 0; i < moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(moment->lines, LineLevel, i);
        if (!(line->mapped_bytes + line->stack_bytes) || !id_map_get(&data->line_of_row, line->row))
            continue;
        json_begin_object(data->json, NULL);
        json_put_integer(data->json, "line", page_line_of_row(data, line->row));
        json_put_count(data->json, "mapped", line->mapped_bytes);
        json_put_count(data->json, "stacks", line->stack_bytes);
        json_put_count(data->json, "file", amount_less(line->file_bytes, line->shared_bytes));
        json_put_count(data->json, "shared", line->shared_bytes);
        json_put_count(data->json, "lazy_free", line->lazy_free_bytes);
        json_put_count(data->json, "locked", line->locked_bytes);
        json_end(data->json);
    }
    json_end(data->json);
}

/* The user's own frames beyond the line; or any frames, if the line is not the user's. */
static void write_callers(PageData *data, const MappedStack *stack)
{
    const Location *line = data->profile->lines[stack->line].location;
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    profile_stack_locations(data->profile, stack->stack, locations);
    guint at = 0;
    while (line && at < locations->len && !location_is_same_line(locations->pdata[at], line))
        at++;
    for (unsigned count = 0; line && ++at < locations->len && count < LISTED_CALLERS;) {
        const Location *caller = locations->pdata[at];
        if (caller->code_class != CODE_OWN && line->code_class == CODE_OWN)
            continue;
        json_put_integer(data->json, NULL, numbering_index(&data->locations, caller));
        count++;
    }
}

static void write_mapped_stacks(PageData *data, const GArray *stacks)
{
    json_begin_array(data->json, "mappedStacks");
    for (guint i = 0; i < MIN(stacks->len, LISTED_STACKS); i++) {
        const MappedStack *stack = &g_array_index(stacks, MappedStack, i);
        if (!id_map_get(&data->line_of_row, stack->line))
            continue;
        json_begin_array(data->json, NULL);
        JSON_PUT_INTEGERS(data->json, page_line_of_row(data, stack->line), stack->calls, stack->bytes);
        write_callers(data, stack);
        json_end(data->json);
    }
    json_end(data->json);
}

void page_account_write(PageData *data, const ListedProcess *listed)
{
    JsonWriter *json = data->json;
    const Diagnosis *diagnosis = listed->diagnosis;
    const ProfileProcess *process = &data->profile->processes[listed->index];
    json_begin_object(json, "account");
    json_put_count(json, "momentNs", diagnosis->moment->time_ns);
    json_take_text(json, "largeStates", memory_wording_states(diagnosis->moment));
    json_put_peak(json, data->profile, diagnosis);
    json_put_integer(json, "peakLineIndex", page_line_of_row(data, diagnosis->peak.row));
    write_points(json, process->rss_points);
    write_mapped_lines(data, diagnosis->moment);
    write_mapped_stacks(data, process->mapped_stacks);
    /* Maps are large, so only the lead has more than that of the moment. */
    guint first = listed->index == data->profile->lead ? 0 : MAX(diagnosis->maps->len, 1) - 1;
    json_begin_array(json, "maps");
    for (guint i = first; i < diagnosis->maps->len; i++)
        write_map(data, g_ptr_array_index(diagnosis->maps, i));
    json_end(json);
    json_end(json);
}
