/* Chooses the processes and threads that the page tells apart. */
#include "analyzer/profile/wording.h"
#include "viewer/html/page_data.h"

#include <stdlib.h>

typedef struct {
    uint32_t process; /* among the page's */
    uint32_t first_thread;
    bool is_kept;
} ProcessChoice;

static uint32_t last_bucket(const SeriesProcess *process)
{
    return process->first_bucket + process->levels->len - 1;
}

static void write_process(const PageData *data, uint32_t index)
{
    JsonWriter *json = data->json;
    const ProfileProcess *process = &g_array_index(data->profile->processes, ProfileProcess, index);
    const SeriesProcess *history = series_process(data->series, index);
    json_begin_object(json, NULL);
    json_put_integer(json, "pid", process->pid);
    json_put_text(json, "name", process->name);
    json_take_text(json, "end", wording_process_end(process));
    json_put_flag(json, "isLead", index == data->profile->lead);
    json_put_flag(json, "isRssLowerBound", process->is_peak_rss_lower_bound);
    json_put_integer(json, "first", history->first_bucket);
    json_put_integer(json, "last", last_bucket(history));
    json_begin_array(json, "peaks");
    for (guint i = 0; i < history->levels->len; i++)
        json_put_count(json, NULL, g_array_index(history->levels, Level, i).peak_bytes);
    json_end(json);
    json_begin_array(json, "rss");
    for (guint i = 0; i < history->levels->len; i++)
        json_put_count(json, NULL, g_array_index(history->levels, Level, i).rss_bytes);
    json_end(json);
    json_end(json);
}

/* What a process still held counts only in ranges that reach its end, so a pool holds those that end
 * together. */
static void write_pool(JsonWriter *json, uint32_t last)
{
    json_begin_object(json, NULL);
    json_put_integer(json, "pid", 0);
    json_put_integer(json, "first", 0);
    json_put_integer(json, "last", last);
    json_end(json);
}

static void keep_largest_processes(const PageData *data, ProcessChoice *choices)
{
    const GArray *processes = data->profile->processes;
    g_autofree Weighted *ranked = g_new(Weighted, processes->len);
    for (uint32_t i = 0; i < processes->len; i++)
        ranked[i] = (Weighted){(double)g_array_index(processes, ProfileProcess, i).peak_rss_bytes, i};
    qsort(ranked, processes->len, sizeof *ranked, weighted_compare);
    for (uint32_t i = 0; i < MIN(processes->len, data->limits.owners); i++)
        choices[ranked[i].id].is_kept = true;
    choices[data->profile->lead].is_kept = true;
}

static void write_processes(const PageData *data, ProcessChoice *choices)
{
    uint32_t pool_of_bucket[SERIES_BUCKETS] = {0}; /* plus one */
    uint32_t count = 0;
    uint32_t merged_count = 0;
    json_begin_array(data->json, "processes");
    for (uint32_t i = 0; i < data->profile->processes->len; i++) {
        if (choices[i].is_kept) {
            write_process(data, i);
            choices[i].process = count++;
            continue;
        }
        uint32_t last = last_bucket(series_process(data->series, i));
        if (!pool_of_bucket[last]) {
            write_pool(data->json, last);
            pool_of_bucket[last] = ++count;
        }
        choices[i].process = pool_of_bucket[last] - 1;
        merged_count++;
    }
    json_end(data->json);
    json_put_integer(data->json, "mergedProcesses", merged_count);
}

/* Indexes the profile's threads; UINT32_MAX if the track's thread cannot be told apart. */
static uint32_t thread_of_track(const ProcessChoice *choices, const Track *track)
{
    const ProcessChoice *choice = &choices[track->process];
    return choice->is_kept && track->thread < SERIES_LAST_THREAD ? choice->first_thread + track->thread
                                                                 : UINT32_MAX;
}

/* Writes the heaviest threads, and returns how many. `owner_of_thread` gets their indices, plus one. */
static uint32_t write_threads(const PageData *data, const ProcessChoice *choices, IdMap *owner_of_thread)
{
    const GArray *threads = data->profile->threads;
    g_autofree Weighted *ranked = g_new(Weighted, threads->len + 1);
    for (uint32_t i = 0; i < threads->len; i++)
        ranked[i] = (Weighted){-1, i};
    for (uint32_t i = 0; i < data->series->tracks->len; i++) {
        uint32_t thread = thread_of_track(choices, series_track(data->series, i));
        if (thread < threads->len)
            ranked[thread].weight = MAX(ranked[thread].weight, 0) + data->weights[i];
    }
    qsort(ranked, threads->len, sizeof *ranked, weighted_compare);
    uint32_t count = 0;
    for (; count < MIN(threads->len, data->limits.owners) && ranked[count].weight > -1; count++) {
        const ProfileThread *thread = &g_array_index(threads, ProfileThread, ranked[count].id);
        json_begin_object(data->json, NULL);
        json_put_integer(data->json, "process", choices[thread->process].process);
        json_put_integer(data->json, "tid", thread->tid);
        json_put_text(data->json, "name", thread->name);
        json_end(data->json);
        id_map_set(owner_of_thread, ranked[count].id, count + 1);
    }
    return count;
}

void page_owners_write(PageData *data)
{
    const Profile *profile = data->profile;
    g_autofree ProcessChoice *choices = g_new0(ProcessChoice, profile->processes->len);
    for (uint32_t i = profile->threads->len; i-- > 0;)
        choices[g_array_index(profile->threads, ProfileThread, i).process].first_thread = i;
    keep_largest_processes(data, choices);
    write_processes(data, choices);

    IdMap owner_of_thread = {0};
    g_autofree uint32_t *other_owner = g_new0(uint32_t, profile->processes->len); /* plus one */
    json_begin_array(data->json, "owners");
    uint32_t count = write_threads(data, choices, &owner_of_thread);
    for (uint32_t i = 0; i < data->series->tracks->len; i++) {
        const Track *track = series_track(data->series, i);
        uint32_t process = choices[track->process].process;
        uint32_t number = id_map_get(&owner_of_thread, thread_of_track(choices, track));
        if (!number && !other_owner[process]) {
            json_begin_object(data->json, NULL);
            json_put_integer(data->json, "process", process);
            json_put_text(data->json, "name", NULL);
            json_end(data->json);
            other_owner[process] = ++count;
        }
        id_map_set(&data->owner_of_track, i, (number ? number : other_owner[process]) - 1);
    }
    json_end(data->json);
    id_map_clear(&owner_of_thread);
}
