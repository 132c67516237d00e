/* Chooses the processes and threads that the page tells apart. */
#include "analyzer/base/weighted.h"
#include "analyzer/profile/wording.h"
#include "viewer/html/page_data.h"

#include <stdlib.h>

typedef struct {
    uint32_t process; /* among the page's */
    bool is_kept;
} ProcessChoice;

static uint32_t last_bucket(const History *history)
{
    return (uint32_t)history->first_bucket + history->levels->len - 1;
}

static void write_process(const PageData *data, uint32_t index)
{
    JsonWriter *json = data->json;
    const ProfileProcess *process = &data->profile->processes[index];
    const History *history = data->histories[index];
    json_begin_object(json, NULL);
    json_put_integer(json, "pid", process->pid);
    json_put_text(json, "name", process->name);
    json_take_text(json, "end", wording_process_end(process));
    json_put_flag(json, "isLead", index == data->profile->lead);
    json_put_flag(json, "isRssLowerBound", process->is_peak_rss_lower_bound);
    json_put_count(json, "first", history->first_bucket);
    json_put_integer(json, "last", last_bucket(history));
    json_begin_array(json, "peaks");
    for (guint i = 0; i < history->levels->len; i++)
        json_put_count(json, NULL, history_level(history, i)->live_bytes);
    json_end(json);
    json_begin_array(json, "rss");
    for (guint i = 0; i < history->levels->len; i++)
        json_put_count(json, NULL, history_level(history, i)->rss_bytes);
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
    const Profile *profile = data->profile;
    g_autofree Weighted *ranked = g_new(Weighted, profile->process_count);
    for (uint32_t i = 0; i < profile->process_count; i++)
        ranked[i] = (Weighted){(double)profile->processes[i].peak_rss_bytes, i};
    qsort(ranked, profile->process_count, sizeof *ranked, weighted_compare);
    for (uint32_t i = 0; i < MIN(profile->process_count, data->limits.threads); i++)
        choices[ranked[i].id].is_kept = true;
    choices[profile->lead].is_kept = choices[profile->peaking].is_kept = true;
}

static void write_processes(const PageData *data, ProcessChoice *choices)
{
    uint32_t pool_of_bucket[AXIS_BUCKETS] = {0}; /* plus one */
    uint32_t count = 0;
    uint32_t merged_count = 0;
    json_begin_array(data->json, "processes");
    for (uint32_t i = 0; i < data->profile->process_count; i++) {
        if (choices[i].is_kept) {
            write_process(data, i);
            choices[i].process = count++;
            continue;
        }
        uint32_t last = last_bucket(data->histories[i]);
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
static uint32_t profile_thread(const Profile *profile, const ProcessChoice *choices, const PageTrack *track)
{
    bool is_apart = choices[track->process].is_kept && track->track.thread < HISTORY_LAST_THREAD;
    return is_apart ? profile->processes[track->process].first_thread + track->track.thread : UINT32_MAX;
}

/* Writes the heaviest threads, and returns how many. `number_of_thread` gets their indices, plus one. */
static uint32_t write_threads(const PageData *data, const ProcessChoice *choices, IdMap *number_of_thread)
{
    const Profile *profile = data->profile;
    g_autofree Weighted *ranked = g_new(Weighted, profile->thread_count + 1);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        ranked[i] = (Weighted){-1, i};
    for (uint32_t i = 0; i < data->tracks->len; i++) {
        uint32_t thread = profile_thread(profile, choices, page_track(data, i));
        if (thread < profile->thread_count)
            ranked[thread].weight = MAX(ranked[thread].weight, 0) + page_track(data, i)->weight;
    }
    qsort(ranked, profile->thread_count, sizeof *ranked, weighted_compare);
    uint32_t count = 0;
    for (; count < MIN(profile->thread_count, data->limits.threads) && ranked[count].weight > -1; count++) {
        const ProfileThread *thread = &profile->threads[ranked[count].id];
        json_begin_object(data->json, NULL);
        json_put_integer(data->json, "process", choices[thread->process].process);
        json_put_integer(data->json, "tid", thread->tid);
        json_put_text(data->json, "name", thread->name);
        json_end(data->json);
        id_map_set(number_of_thread, ranked[count].id, count + 1);
    }
    return count;
}

void page_threads_write(PageData *data)
{
    const Profile *profile = data->profile;
    g_autofree ProcessChoice *choices = g_new0(ProcessChoice, profile->process_count);
    keep_largest_processes(data, choices);
    write_processes(data, choices);

    IdMap number_of_thread = {0};
    g_autofree uint32_t *pool_of_process = g_new0(uint32_t, profile->process_count); /* plus one */
    json_begin_array(data->json, "threads");
    uint32_t count = write_threads(data, choices, &number_of_thread);
    for (uint32_t i = 0; i < data->tracks->len; i++) {
        const PageTrack *track = page_track(data, i);
        uint32_t process = choices[track->process].process;
        uint32_t number = id_map_get(&number_of_thread, profile_thread(profile, choices, track));
        if (!number && !pool_of_process[process]) {
            json_begin_object(data->json, NULL);
            json_put_integer(data->json, "process", process);
            json_put_text(data->json, "name", NULL);
            json_end(data->json);
            pool_of_process[process] = ++count;
        }
        id_map_set(&data->thread_of_track, i, (number ? number : pool_of_process[process]) - 1);
    }
    json_end(data->json);
    id_map_clear(&number_of_thread);
}
