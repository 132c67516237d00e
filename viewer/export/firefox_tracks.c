/* Picks the threads that get a track, and regroups the cohorts by track and pruned stack. */
#include "viewer/export/firefox_tracks.h"

/* Time gives way once its cohorts would fill about half of the file, and stacks once time is coarse. */
enum { MOST_TRACKS = 32, FILE_BYTES_PER_COHORT = 200, LEAST_SLICES = 64, STACKS_PER_LEAST_SLICE = 16 };

static const ProfileThread *thread_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->threads, ProfileThread, index);
}

static double thread_weight(const Profile *profile, uint32_t index)
{
    const ProfileThread *thread = thread_at(profile, index);
    return (double)thread->calls / (double)MAX(profile->totals.calls, 1) +
           (double)thread->bytes / (double)MAX(profile->totals.bytes, 1);
}

static int compare_weights(const void *first, const void *second, void *profile)
{
    double a = thread_weight(profile, *(const uint32_t *)first);
    double b = thread_weight(profile, *(const uint32_t *)second);
    return (a < b) - (a > b);
}

static void track_clear(void *track)
{
    g_array_unref(((FirefoxTrack *)track)->cohorts);
}

/* Returns the new track's index plus one. */
static uint32_t add_track(GArray *tracks, const ProfileProcess *process, const char *name, uint32_t tid)
{
    FirefoxTrack track = {process, *name ? name : process->name, tid, true,
                          g_array_new(FALSE, FALSE, sizeof(Cohort))};
    for (guint i = 0; i < tracks->len; i++)
        track.is_main &= g_array_index(tracks, FirefoxTrack, i).process->pid != process->pid;
    return g_array_append_val(tracks, track)->len;
}

static uint32_t add_thread_track(GArray *tracks, const Profile *profile, uint32_t index)
{
    const ProfileThread *thread = thread_at(profile, index);
    return add_track(tracks, &g_array_index(profile->processes, ProfileProcess, thread->process),
                     thread->name, thread->tid);
}

/* Returns each thread's track, plus one. */
static uint32_t *choose_tracks(GArray *tracks, const Profile *profile)
{
    uint32_t *numbers = g_new0(uint32_t, profile->threads->len + 1);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        if (!tracks->len && thread_at(profile, i)->process == profile->lead)
            numbers[i] = add_thread_track(tracks, profile, i);
        else if (thread_at(profile, i)->calls)
            g_array_append_val(others, i);
    }
    if (!tracks->len)
        add_track(tracks, profile_lead(profile), "", profile_lead(profile)->pid);
    g_array_sort_with_data(others, compare_weights, (void *)profile);
    for (guint i = 0; i < others->len; i++) {
        uint32_t thread = g_array_index(others, uint32_t, i);
        if (tracks->len < MOST_TRACKS)
            add_thread_track(tracks, profile, thread);
        else if (tracks->len == MOST_TRACKS)
            add_track(tracks, profile_lead(profile), "other threads", 0);
        numbers[thread] = tracks->len;
    }
    return numbers;
}

static IdMap find_live_stacks(const Profile *profile)
{
    IdMap has_live_blocks = {0};
    for (guint i = 0; i < profile->stack_totals->len; i++) {
        const StackTotal *total = &g_array_index(profile->stack_totals, StackTotal, i);
        id_map_set(&has_live_blocks, total->stack, total->figures.live_blocks > 0);
    }
    return has_live_blocks;
}

static Cohorts *regroup(const Export *export, const uint32_t *track_numbers)
{
    const Cohorts *recorded = export->profile->cohorts;
    Cohorts *cohorts = cohorts_new(recorded->shift, export->max_bytes / FILE_BYTES_PER_COHORT,
                                   CLAMP(export->most_stacks / STACKS_PER_LEAST_SLICE, 1, LEAST_SLICES));
    IdMap has_live_blocks = find_live_stacks(export->profile);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recorded->set);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);) {
        Cohort cohort = *(const Cohort *)entry;
        /* Suppressed blocks are not live at the end, so they are freed just before it. */
        uint64_t death_tick = cohorts_slice_tick(recorded, cohort.death_slice);
        if (cohort.death_slice == COHORT_LIVE && !id_map_get(&has_live_blocks, cohort.stack))
            death_tick = export->profile->end_ns / TICK_NS;
        cohort.thread = MAX(track_numbers[cohort.thread], 1) - 1;
        cohort.stack = id_map_get(&export->tree->node_of_stack, cohort.stack);
        cohorts_add(cohorts, cohort, cohorts_slice_tick(recorded, cohort.birth_slice), death_tick);
    }
    id_map_clear(&has_live_blocks);
    return cohorts;
}

static int compare_cohorts(const void *first, const void *second)
{
    const Cohort *a = first;
    const Cohort *b = second;
    if (a->birth_slice != b->birth_slice)
        return a->birth_slice < b->birth_slice ? -1 : 1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

FirefoxTracks firefox_tracks_make(const Export *export)
{
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(FirefoxTrack));
    g_array_set_clear_func(tracks, track_clear);
    g_autofree uint32_t *track_numbers = choose_tracks(tracks, export->profile);
    g_autoptr(Cohorts) cohorts = regroup(export, track_numbers);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, cohorts->set);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);)
        g_array_append_vals(g_array_index(tracks, FirefoxTrack, ((const Cohort *)entry)->thread).cohorts,
                            entry, 1);
    for (guint i = 0; i < tracks->len; i++)
        g_array_sort(g_array_index(tracks, FirefoxTrack, i).cohorts, compare_cohorts);
    return (FirefoxTracks){tracks, cohorts_slice_tick(cohorts, 1) * TICK_NS};
}
