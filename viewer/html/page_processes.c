/* Chooses the processes that the page tells apart, and writes their figures and their levels over time. */
#include "analyzer/base/arrays.h"
#include "analyzer/base/weighted.h"
#include "analyzer/profile/wording.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

#include <stdlib.h>

enum { NAMED_UNRECORDED = 8 };

/* More than any RSS. */
static const double RANK_WEIGHT = 0x1p48;

static uint32_t last_bucket(const History *history)
{
    return (uint32_t)history->first_bucket + history->levels->len - 1;
}

static void listed_clear(void *listed)
{
    diagnosis_free(((ListedProcess *)listed)->diagnosis);
}

static double weigh_process(const PageData *data, uint32_t index)
{
    const Profile *profile = data->profile;
    unsigned rank = index == profile->lead ? 4 : 0;
    rank += index == profile->largest || index == profile->peaking ? 2 : 0;
    rank += data->diagnosis->judgements[index]->findings->len > 0;
    return rank * RANK_WEIGHT + (double)profile->processes[index].peak_rss_bytes;
}

/* They keep the profile's order. */
static void choose_processes(PageData *data)
{
    const Profile *profile = data->profile;
    g_autofree Weighted *ranked = g_new(Weighted, profile->process_count);
    for (uint32_t i = 0; i < profile->process_count; i++)
        ranked[i] = (Weighted){weigh_process(data, i), i};
    qsort(ranked, profile->process_count, sizeof *ranked, weighted_compare);
    g_autofree uint32_t *ranks = g_new(uint32_t, profile->process_count);
    for (uint32_t rank = 0; rank < profile->process_count; rank++)
        ranks[ranked[rank].id] = rank;
    data->listed = array_of(sizeof(ListedProcess), listed_clear);
    for (uint32_t i = 0; i < profile->process_count; i++) {
        id_map_set(&data->number_of_process, i,
                   ranks[i] < data->limits.processes ? data->listed->len : UINT32_MAX);
        if (ranks[i] >= data->limits.processes)
            continue;
        ListedProcess listed = {i, diagnosis_of_process(data->diagnosis, profile, i),
                                ranks[i] < data->limits.accounts && profile->processes[i].rss_points};
        g_array_append_val(data->listed, listed);
    }
}

static void write_process(const PageData *data, uint32_t index)
{
    JsonWriter *json = data->json;
    const ProfileProcess *process = &data->profile->processes[index];
    const History *history = data->histories[index];
    json_begin_object(json, NULL);
    json_put_integer(json, "pid", process->pid);
    json_put_integer(json, "parentPid", process->parent_pid);
    json_put_text(json, "name", process->name);
    json_put_text(json, "command", process->command);
    json_put_text(json, "allocator", process->allocator);
    json_take_text(json, "end", wording_process_end(process));
    json_put_flag(json, "isFork", process->is_fork);
    json_put_flag(json, "isRssLowerBound", process->is_peak_rss_lower_bound);
    json_put_count(json, "startNs", process->start_ns);
    json_put_count(json, "endNs", process->end_ns);
    json_put_count(json, "calls", process->calls);
    json_put_count(json, "peakBytes", process->peak_bytes);
    json_put_count(json, "peakRssBytes", process->peak_rss_bytes);
    json_put_count(json, "first", history->first_bucket);
    json_put_integer(json, "last", last_bucket(history));
    json_put_levels(json, "peaks", history, false);
    json_put_levels(json, "rss", history, true);
    json_end(json);
}

/* Processes that follow one another within a bucket never took their sum, so each counts for its time. */
static void add_rss(const PageData *data, uint32_t index, uint64_t sums[AXIS_BUCKETS])
{
    const ProfileProcess *process = &data->profile->processes[index];
    const History *history = data->histories[index];
    for (uint32_t i = 0; i < history->levels->len; i++) {
        uint64_t from_ns = MAX(history_time_ns(history, i), data->profile->start_ns);
        uint64_t to_ns = MIN(history_time_ns(history, i + 1), data->profile->end_ns);
        uint64_t lived_ns = amount_less(MIN(to_ns, process->end_ns), MAX(from_ns, process->start_ns));
        sums[history->first_bucket + i] += amount_scaled(history_level(history, i)->rss_bytes,
                                                         amount_share(lived_ns, amount_less(to_ns, from_ns)));
    }
}

/* What a process still held counts only in ranges that reach its end, so pooled ones end together. */
static void write_pools(PageData *data)
{
    JsonWriter *json = data->json;
    uint32_t pool_of_bucket[AXIS_BUCKETS] = {0};
    uint64_t rss_sums[AXIS_BUCKETS] = {0};
    uint32_t count = data->listed->len;
    json_begin_array(json, "pools");
    for (uint32_t i = 0; i < data->profile->process_count; i++) {
        if (page_lists_process(data, i))
            continue;
        uint32_t last = last_bucket(data->histories[i]);
        if (!pool_of_bucket[last]) {
            json_put_integer(json, NULL, last);
            pool_of_bucket[last] = count++;
        }
        id_map_set(&data->number_of_process, i, pool_of_bucket[last]);
        add_rss(data, i, rss_sums);
    }
    json_end(json);
    json_begin_array(json, "pooledRss");
    for (size_t i = 0; count > data->listed->len && i < AXIS_BUCKETS; i++)
        json_put_count(json, NULL, rss_sums[i]);
    json_end(json);
}

void page_processes_write(PageData *data)
{
    JsonWriter *json = data->json;
    const Profile *profile = data->profile;
    choose_processes(data);
    json_begin_array(json, "processes");
    for (uint32_t i = 0; i < data->listed->len; i++)
        write_process(data, page_listed(data, i)->index);
    json_end(json);
    write_pools(data);
    json_put_integer(json, "mergedProcesses", profile->process_count - data->listed->len);
    json_put_integer(json, "lead", id_map_get(&data->number_of_process, profile->lead));
    json_put_count(json, "runPeakBytes", profile->has_some_processes ? 0 : profile->run.peak_bytes);
    json_take_text(json, "unrecorded",
                   profile->unfollowed_count ? wording_unfollowed(profile, NAMED_UNRECORDED) : NULL);
}
