/* Chooses the threads that the page tells apart, and names the tags. */
#include "analyzer/base/weighted.h"
#include "viewer/html/page_data.h"

#include <stdlib.h>

/* Indexes the profile's threads; UINT32_MAX if the track's thread cannot be told apart. */
static uint32_t profile_thread(const PageData *data, const PageTrack *track)
{
    bool is_apart = page_lists_process(data, track->process) && track->track.thread < HISTORY_LAST_THREAD;
    return is_apart ? data->profile->processes[track->process].first_thread + track->track.thread
                    : UINT32_MAX;
}

/* Writes the heaviest threads, and returns how many. `number_of_thread` gets their indices, plus one. */
static uint32_t write_threads(const PageData *data, IdMap *number_of_thread)
{
    const Profile *profile = data->profile;
    g_autofree Weighted *ranked = g_new(Weighted, profile->thread_count + 1);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        ranked[i] = (Weighted){-1, i};
    for (uint32_t i = 0; i < data->tracks->len; i++) {
        uint32_t thread = profile_thread(data, page_track(data, i));
        if (thread < profile->thread_count)
            ranked[thread].weight = MAX(ranked[thread].weight, 0) + page_track(data, i)->weight;
    }
    qsort(ranked, profile->thread_count, sizeof *ranked, weighted_compare);
    uint32_t count = 0;
    for (; count < MIN(profile->thread_count, data->limits.threads) && ranked[count].weight > -1; count++) {
        const ProfileThread *thread = &profile->threads[ranked[count].id];
        json_begin_object(data->json, NULL);
        json_put_integer(data->json, "process", id_map_get(&data->number_of_process, thread->process));
        json_put_integer(data->json, "tid", thread->tid);
        json_put_text(data->json, "name", thread->name);
        json_end(data->json);
        id_map_set(number_of_thread, ranked[count].id, count + 1);
    }
    return count;
}

/* The page numbers a tag as its tracks do, less one. */
static void write_tags(const PageData *data)
{
    RowId last = ROW_NONE;
    for (uint32_t i = 0; i < data->tracks->len; i++)
        last = MAX(last, page_track(data, i)->track.tag);
    json_begin_array(data->json, "tags");
    for (RowId tag = ROW_NONE + 1; tag <= last; tag++) {
        const char *name = tag == HISTORY_LAST_TAG ? "(all further tags)" : view_tag(data->view, tag);
        json_put_text(data->json, NULL, name ? name : "(no tag)");
    }
    json_end(data->json);
}

void page_threads_write(PageData *data)
{
    const Profile *profile = data->profile;
    IdMap number_of_thread = {0};
    g_autofree uint32_t *pool_of_process = g_new0(uint32_t, profile->process_count); /* plus one */
    json_begin_array(data->json, "threads");
    uint32_t count = write_threads(data, &number_of_thread);
    for (uint32_t i = 0; i < data->tracks->len; i++) {
        const PageTrack *track = page_track(data, i);
        uint32_t process = id_map_get(&data->number_of_process, track->process);
        uint32_t number = id_map_get(&number_of_thread, profile_thread(data, track));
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
    write_tags(data);
}
