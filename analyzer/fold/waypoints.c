/* Weighs waypoints, and adds up the changes of those that go. */
#include "analyzer/fold/waypoints.h"

#include "analyzer/base/arrays.h"

#include <math.h>

/*
 * How many times its stretch of time a waypoint is worth for these. A bend counts by its share of the peak.
 */
enum { PAGES_WORTH = 2, PHASE_WORTH = 8, BEND_WORTH = 16 };

static Waypoint *waypoint_at(const GArray *waypoints, guint index)
{
    return &g_array_index(waypoints, Waypoint, index);
}

static void waypoint_clear(void *waypoint)
{
    g_clear_pointer(&((Waypoint *)waypoint)->changes, g_array_unref);
}

GArray *waypoints_new(void)
{
    return array_of(sizeof(Waypoint), waypoint_clear);
}

static void changes_add(GArray **changes, const GArray *others, uint64_t sign)
{
    g_autoptr(GArray) own = *changes;
    *changes = g_array_sized_new(FALSE, FALSE, sizeof(PastChange), MAX(own->len, others->len));
    for (guint i = 0, j = 0; i < own->len || j < others->len;) {
        uint32_t own_track = i < own->len ? g_array_index(own, PastChange, i).track : UINT32_MAX;
        uint32_t other_track = j < others->len ? g_array_index(others, PastChange, j).track : UINT32_MAX;
        PastChange sum = {.track = MIN(own_track, other_track)};
        if (own_track == sum.track)
            sum = g_array_index(own, PastChange, i++);
        if (other_track == sum.track)
            past_change_add(&sum, &g_array_index(others, PastChange, j++), sign);
        if (!past_change_is_none(&sum))
            g_array_append_val(*changes, sum);
    }
}

/* The calls up to the peak are unknown. It gets the fewest that can have led there. */
static GArray *changes_to_peak(const GArray *waypoints, guint next, const Heap *heap)
{
    g_autofree PastChange *sums = g_new0(PastChange, heap->sites->len + 1);
    g_autofree PastChange *following = g_new0(PastChange, heap->sites->len + 1);
    for (guint i = 0; i <= next; i++) {
        const GArray *changes = waypoint_at(waypoints, i)->changes;
        for (guint j = 0; j < changes->len; j++) {
            const PastChange *change = &g_array_index(changes, PastChange, j);
            past_change_add(&(i < next ? sums : following)[change->track], change, 1);
        }
    }
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(PastChange));
    for (uint32_t track = 0; track < heap->sites->len; track++) {
        Figures figures = tally_figures(&heap_site(heap, track)->tally, heap->peak_number);
        PastChange change = {
            track,
            MIN(amount_less(figures.peak_blocks, sums[track].live_blocks), following[track].calls),
            MIN(amount_less(figures.peak_bytes, sums[track].live_bytes), following[track].bytes),
            0,
            figures.peak_blocks - sums[track].live_blocks,
            figures.peak_bytes - sums[track].live_bytes};
        if (!past_change_is_none(&change))
            g_array_append_val(changes, change);
    }
    return changes;
}

void waypoints_add_peak(GArray *waypoints, const Heap *heap)
{
    guint index = 0;
    while (index + 1 < waypoints->len && waypoint_at(waypoints, index)->time_ns < heap->peak_ns)
        index++;
    Waypoint *next = waypoint_at(waypoints, index);
    const Waypoint *before = index ? next - 1 : &(Waypoint){0};
    Waypoint peak = {MIN(heap->peak_ns, next->time_ns),       {before->live_bytes, heap->peak_bytes},
                     changes_to_peak(waypoints, index, heap), .is_needed = true,
                     .live_bytes = heap->peak_bytes,          .rss_bytes = next->rss_bytes};
    changes_add(&next->changes, peak.changes, UINT64_MAX);
    g_array_insert_val(waypoints, index, peak);
}

/* The first reading with pages shows what is older than the recording, and the last statement still holds. */
static void mark_needed(const GArray *waypoints, bool *is_needed)
{
    guint largest = 0;
    guint highest = 0;
    guint stating = 0;
    bool has_pages = false;
    for (guint i = 0; i < waypoints->len; i++) {
        const Waypoint *waypoint = waypoint_at(waypoints, i);
        is_needed[i] = waypoint->is_needed || (waypoint->has_pages && !has_pages);
        has_pages |= waypoint->has_pages;
        stating = waypoint->has_statement ? i : stating;
        if (waypoint->has_reading && waypoint->rss_bytes >= waypoint_at(waypoints, largest)->rss_bytes)
            largest = i;
        highest = waypoint->high_rss_bytes > waypoint_at(waypoints, highest)->high_rss_bytes ? i : highest;
    }
    is_needed[0] = is_needed[largest] = is_needed[highest] = is_needed[stating] =
        is_needed[waypoints->len - 1] = true;
}

static double bend(uint64_t before, uint64_t level, uint64_t after, double place)
{
    return fabs((double)before * (1 - place) + (double)after * place - (double)level);
}

/* Their density falls with the root of their age, so a long run keeps both its shape and its last minutes. */
static double worth(const Waypoint *waypoint, uint64_t end_ns, double most_bytes)
{
    const Waypoint *before = waypoint - 1;
    const Waypoint *after = waypoint + 1;
    double place = amount_share(waypoint->time_ns - before->time_ns, after->time_ns - before->time_ns);
    double bend_bytes = MAX(bend(before->live_bytes, waypoint->live_bytes, after->live_bytes, place),
                            bend(before->rss_bytes, waypoint->rss_bytes, after->rss_bytes, place));
    double weight = waypoint->is_phase    ? PHASE_WORTH
                    : waypoint->has_pages ? PAGES_WORTH
                                          : waypoint->has_reading;
    return (double)(after->time_ns - before->time_ns) / sqrt((double)(end_ns - before->time_ns + 1)) *
           weight * (1 + BEND_WORTH * bend_bytes / most_bytes);
}

static void merge_into_next(GArray *waypoints, guint index)
{
    const Waypoint *waypoint = waypoint_at(waypoints, index);
    Waypoint *next = waypoint_at(waypoints, index + 1);
    changes_add(&next->changes, waypoint->changes, 1);
    next->span.low_bytes = MIN(next->span.low_bytes, waypoint->span.low_bytes);
    next->span.high_bytes = MAX(next->span.high_bytes, waypoint->span.high_bytes);
    g_array_remove_index(waypoints, index);
}

void waypoints_thin(GArray *waypoints, guint most_count)
{
    g_autofree bool *is_needed = g_new(bool, waypoints->len);
    double most_bytes = 1;
    for (guint i = 0; i < waypoints->len; i++)
        most_bytes = MAX(most_bytes, (double)MAX(waypoint_at(waypoints, i)->rss_bytes,
                                                 waypoint_at(waypoints, i)->live_bytes));
    while (waypoints->len > most_count) {
        mark_needed(waypoints, is_needed);
        uint64_t end_ns = waypoint_at(waypoints, waypoints->len - 1)->time_ns;
        guint least = 0;
        double least_worth = INFINITY;
        for (guint i = 1; i + 1 < waypoints->len; i++) {
            double own = is_needed[i] ? INFINITY : worth(waypoint_at(waypoints, i), end_ns, most_bytes);
            least = own < least_worth ? i : least;
            least_worth = MIN(least_worth, own);
        }
        if (!least)
            return;
        merge_into_next(waypoints, least);
    }
}
