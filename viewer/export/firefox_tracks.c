/* Picks the threads that get a track, and joins their cells by node. */
#include "viewer/export/firefox_tracks.h"

#include "analyzer/base/arrays.h"

/* Time gives way once its cohorts would fill about half of the file, and stacks once time is coarse. */
enum { MOST_TRACKS = 32, FILE_BYTES_PER_COHORT = 200, LEAST_BUCKETS = 64, NODES_PER_LEAST_BUCKET = 64 };

static double thread_weight(const Profile *profile, uint32_t index)
{
    const ProfileThread *thread = &profile->threads[index];
    return (double)thread->calls / (double)MAX(profile->totals.calls, 1) +
           (double)thread->bytes / (double)MAX(profile->totals.bytes, 1);
}

static int compare_weights(const void *first, const void *second, void *profile)
{
    return COMPARE(thread_weight(profile, *(const uint32_t *)second),
                   thread_weight(profile, *(const uint32_t *)first));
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
    const ProfileThread *thread = &profile->threads[index];
    return add_track(tracks, &profile->processes[thread->process], thread->name, thread->tid);
}

/* Returns each thread's track, plus one. */
static uint32_t *choose_tracks(GArray *tracks, const Profile *profile)
{
    uint32_t *numbers = g_new0(uint32_t, profile->thread_count + 1);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        if (!tracks->len && profile->threads[i].process == profile->lead)
            numbers[i] = add_thread_track(tracks, profile, i);
        else if (profile->threads[i].calls)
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

static void add_cohorts(const Export *export, FirefoxTracks *made, const ProfileProcess *process,
                        const uint32_t *track_numbers, const IdMap *has_live_blocks)
{
    const History *history = process->history;
    unsigned shift = (unsigned)amount_less(made->axis.shift, history->axis.shift);
    for (guint i = 0; i < history->cells->len; i++) {
        const Cell *cell = history_cell(history, i);
        const Track *track = history_track(history, cell->track);
        Cohort cohort = {(history->first_bucket + cell->born) >> shift,
                         (history->first_bucket + cell->bucket) >> shift,
                         id_map_get(&export->tips.node_of_stack, track->stack), cell->calls, cell->bytes};
        /* Suppressed blocks are not live at the end, so they are freed just before it. */
        if (cell->bucket == BUCKET_NEVER)
            cohort.ended = id_map_get(has_live_blocks, track->stack)
                               ? COHORT_LIVE
                               : time_axis_bucket(made->axis, export->profile->end_ns);
        uint32_t number = MAX(track_numbers[process->first_thread + track->thread], 1);
        g_array_append_val(g_array_index(made->tracks, FirefoxTrack, number - 1).cohorts, cohort);
    }
}

typedef enum { KEY_ENDED, KEY_NODE, KEY_BORN, KEY_COUNT } CohortKey;

/* COHORT_LIVE becomes 0, so that all keys are short. */
static inline uint64_t cohort_key(const Cohort *cohort, CohortKey key)
{
    return key == KEY_ENDED ? cohort->ended + 1 : key == KEY_NODE ? cohort->node : cohort->born;
}

/* A radix sort, as there can be millions. */
static void sort_cohorts(Cohort *cohorts, guint count)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    for (CohortKey key = 0; key < KEY_COUNT; key++) {
        uint64_t bits = 0;
        for (guint i = 0; i < count; i++)
            bits |= cohort_key(&cohorts[i], key);
        for (unsigned shift = 0; shift < 64 && bits >> shift; shift += DIGIT_BITS) {
            g_autofree Cohort *copy =
                memcpy(FILLED_ARRAY_NEW(Cohort, count), cohorts, count * sizeof *cohorts);
            guint starts[DIGITS + 1] = {0};
            for (guint i = 0; i < count; i++)
                starts[(cohort_key(&copy[i], key) >> shift) % DIGITS + 1]++;
            for (size_t digit = 1; digit < DIGITS; digit++)
                starts[digit] += starts[digit - 1];
            for (guint i = 0; i < count; i++)
                cohorts[starts[(cohort_key(&copy[i], key) >> shift) % DIGITS]++] = copy[i];
        }
    }
}

static void double_buckets(GArray *cohorts)
{
    for (guint i = 0; i < cohorts->len; i++) {
        Cohort *cohort = &g_array_index(cohorts, Cohort, i);
        cohort->born /= 2;
        cohort->ended = cohort->ended == COHORT_LIVE ? COHORT_LIVE : cohort->ended / 2;
    }
}

/* Sorts them, and sums the equal ones. Returns how many are left. */
static size_t join_cohorts(GArray *cohorts)
{
    Cohort *all = (Cohort *)(void *)cohorts->data;
    sort_cohorts(all, cohorts->len);
    guint count = 0;
    for (guint i = 0; i < cohorts->len; i++) {
        const Cohort *last = count ? &all[count - 1] : NULL;
        if (last && last->born == all[i].born && last->node == all[i].node && last->ended == all[i].ended) {
            all[count - 1].calls += all[i].calls;
            all[count - 1].bytes += all[i].bytes;
        } else {
            all[count++] = all[i];
        }
    }
    return g_array_set_size(cohorts, count)->len;
}

FirefoxTracks firefox_tracks_make(const Export *export)
{
    const Profile *profile = export->profile;
    FirefoxTracks made = {array_of(sizeof(FirefoxTrack), track_clear), profile_axis(profile, AXIS_BUCKETS)};
    g_autofree uint32_t *track_numbers = choose_tracks(made.tracks, profile);
    IdMap has_live_blocks = {0};
    for (uint32_t i = 0; i < export->view->stack_count; i++)
        id_map_set(&has_live_blocks, export->view->stacks[i].stack,
                   export->view->stacks[i].figures.live_blocks > 0);
    uint64_t least_buckets = CLAMP(export->most_nodes / NODES_PER_LEAST_BUCKET, 1, LEAST_BUCKETS);
    for (uint32_t i = 0; i < profile->process_count; i++)
        add_cohorts(export, &made, &profile->processes[i], track_numbers, &has_live_blocks);
    for (;; made.axis.shift++) {
        size_t count = 0;
        for (guint i = 0; i < made.tracks->len; i++)
            count += join_cohorts(g_array_index(made.tracks, FirefoxTrack, i).cohorts);
        uint64_t buckets =
            time_axis_bucket(made.axis, profile->end_ns) - time_axis_bucket(made.axis, profile->start_ns);
        if (count <= export->options->max_bytes / FILE_BYTES_PER_COHORT || buckets < 2 * least_buckets)
            break;
        for (guint i = 0; i < made.tracks->len; i++)
            double_buckets(g_array_index(made.tracks, FirefoxTrack, i).cohorts);
    }
    id_map_clear(&has_live_blocks);
    return made;
}
