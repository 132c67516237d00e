/* Weighs each interval between two points by its work, at the pace of the intervals around it. */
#include "analyzer/diagnose/work.h"

#include "analyzer/base/thresholds.h"

#include <stdlib.h>

/* An interval that has work in it. */
typedef struct {
    guint end; /* indexes the points */
    double work;
    double pace; /* its time for each unit of work */
} Interval;

/* Calls and CPU time count alike. A log with no CPU time has a point only where there was a call. */
static GArray *list_intervals(const GPtrArray *points, guint count)
{
    const RssPoint *first = rss_point_at(points, 0);
    const RssPoint *last = rss_point_at(points, count - 1);
    bool has_cpu = last->facts.cpu_ns.is_known;
    GArray *intervals = g_array_new(FALSE, FALSE, sizeof(Interval));
    for (guint i = 1; i < count; i++) {
        const RssPoint *before = rss_point_at(points, i - 1);
        const RssPoint *after = rss_point_at(points, i);
        double work = amount_share(amount_less(after->calls, before->calls) + !has_cpu,
                                   amount_less(last->calls, first->calls) + (has_cpu ? 0 : count)) +
                      amount_share(amount_less(after->facts.cpu_ns.value, before->facts.cpu_ns.value),
                                   amount_less(last->facts.cpu_ns.value, first->facts.cpu_ns.value));
        if (work > 0)
            g_array_append_val(intervals,
                               ((Interval){i, work, (double)(after->time_ns - before->time_ns + 1) / work}));
    }
    return intervals;
}

static int compare_paces(const void *first, const void *second)
{
    return COMPARE(((const Interval *)first)->pace, ((const Interval *)second)->pace);
}

/* The pace at which the middle unit of the work was done. */
static double usual_pace(GArray *intervals)
{
    g_autoptr(GArray) sorted = g_array_copy(intervals);
    g_array_sort(sorted, compare_paces);
    double left = 0;
    for (guint i = 0; i < sorted->len; i++)
        left += g_array_index(sorted, Interval, i).work / 2;
    const Interval *interval = &g_array_index(sorted, Interval, 0);
    for (guint i = 1; i < sorted->len && left > interval->work; i++)
        left -= interval++->work;
    return interval->pace;
}

/* A stall slows one interval, and a calm stretch slows its neighbours too. */
static double local_pace(const GArray *intervals, guint index)
{
    Interval near[2 * PACE_NEIGHBOURS + 1];
    guint count = MIN(G_N_ELEMENTS(near), intervals->len);
    guint first = MIN(index - MIN(index, PACE_NEIGHBOURS), intervals->len - count);
    memcpy(near, &g_array_index(intervals, Interval, first), count * sizeof *near);
    qsort(near, count, sizeof *near, compare_paces);
    return MIN(near[(count - 1) / 2].pace, g_array_index(intervals, Interval, index).pace);
}

double *work_places(const GPtrArray *points, guint count)
{
    double *places = g_new0(double, count);
    g_autoptr(GArray) intervals = list_intervals(points, count);
    if (!intervals->len)
        return places;
    double slowest_pace = IDLE_SLOWDOWN * usual_pace(intervals);
    for (guint i = 0; i < intervals->len; i++) {
        const Interval *interval = &g_array_index(intervals, Interval, i);
        places[interval->end] = interval->work * MIN(local_pace(intervals, i), slowest_pace);
    }
    for (guint i = 1; i < count; i++)
        places[i] += places[i - 1];
    for (guint i = 1; i < count; i++)
        places[i] /= places[count - 1];
    return places;
}

static bool never_waited(const RssPoint *before, const RssPoint *after)
{
    return !after->is_from_outside && before->facts.wait_count.is_known &&
           before->facts.wait_count.value == after->facts.wait_count.value;
}

uint64_t work_own_ns(const RssPoint *before, const RssPoint *after)
{
    uint64_t elapsed_ns = after->time_ns - before->time_ns;
    uint64_t cpu_ns = amount_less(after->facts.cpu_ns.value, before->facts.cpu_ns.value);
    return never_waited(before, after) ? MIN(elapsed_ns, cpu_ns) : elapsed_ns;
}

double work_share_after(const GPtrArray *points, guint index, guint last, uint64_t start_ns, bool was_awake)
{
    uint64_t before_ns = amount_less(rss_point_at(points, 0)->time_ns, start_ns);
    uint64_t after_ns = 0;
    for (guint i = 1; i <= last; i++)
        *(i > index ? &after_ns : &before_ns) +=
            work_own_ns(rss_point_at(points, i - 1), rss_point_at(points, i));
    KnownAmount cpu_ns = rss_point_at(points, index)->facts.cpu_ns;
    if (was_awake && cpu_ns.is_known && cpu_ns.value < amount_scaled(before_ns, BUSY_SHARE))
        before_ns = (uint64_t)((double)cpu_ns.value / BUSY_SHARE);
    return amount_share(after_ns, before_ns + after_ns);
}

uint64_t work_lost_ns(const GPtrArray *points)
{
    uint64_t lost_ns = 0;
    uint64_t measured_ns = 0; /* the CPU time in which that was lost */
    uint64_t cpu_ns = 0;
    for (guint i = 1; i < points->len; i++) {
        const RssPoint *before = rss_point_at(points, i - 1);
        const RssPoint *after = rss_point_at(points, i);
        uint64_t own_ns = work_own_ns(before, after);
        lost_ns += after->time_ns - before->time_ns - own_ns;
        measured_ns += never_waited(before, after) ? own_ns : 0;
        cpu_ns += amount_less(after->facts.cpu_ns.value, before->facts.cpu_ns.value);
    }
    /* The intervals with waits in them are taken to have fared alike. */
    return (uint64_t)MIN((double)lost_ns / CLAMP(amount_share(measured_ns, cpu_ns), SLIGHT_SHARE, 1), 0x1p63);
}

/*
 * The share of a core that the process got when it wanted one, as the intervals without a wait show; or 1 if
 * they are too few to tell. The others may have only waited for the kernel's locks.
 */
static double granted_share(const GPtrArray *points, guint last)
{
    uint64_t cpu_ns = 0;
    uint64_t elapsed_ns = 0;
    for (guint i = 1; i <= last; i++) {
        const RssPoint *before = rss_point_at(points, i - 1);
        const RssPoint *after = rss_point_at(points, i);
        if (never_waited(before, after)) {
            cpu_ns += work_own_ns(before, after);
            elapsed_ns += after->time_ns - before->time_ns;
        }
    }
    return cpu_ns > amount_scaled(rss_point_at(points, last)->facts.cpu_ns.value, LITTLE_SHARE)
               ? amount_share(cpu_ns, elapsed_ns)
               : 1;
}

bool work_has_no_waiting(const GPtrArray *points, guint index, uint64_t start_ns)
{
    const RssPoint *point = rss_point_at(points, index);
    const MemoryFacts *facts = &point->facts;
    uint64_t elapsed_ns = amount_less(point->time_ns, start_ns);
    /* A log with neither figure can only show that it was over early. */
    if (!facts->cpu_ns.is_known)
        return elapsed_ns < (rss_point_at(points, points->len - 1)->time_ns - start_ns) / THIRDS;
    /* A process that others keep from the processor is not waiting for work. */
    return amount_share(facts->cpu_ns.value, elapsed_ns) >= BUSY_SHARE * granted_share(points, index) ||
           (facts->wait_count.is_known && facts->wait_count.value <= MOST_LOAD_WAITS);
}

bool work_goes_on_until(const GPtrArray *points, guint index)
{
    const RssPoint *before = rss_point_at(points, index - 1);
    const RssPoint *after = rss_point_at(points, index);
    if (amount_share(amount_less(after->facts.cpu_ns.value, before->facts.cpu_ns.value),
                     after->time_ns - before->time_ns) >= BUSY_SHARE)
        return true;
    /* A reading from outside does not count the waits. */
    while (after->is_from_outside && ++index < points->len)
        after = rss_point_at(points, index);
    return !after->is_from_outside && after->facts.wait_count.is_known &&
           amount_less(after->facts.wait_count.value, before->facts.wait_count.value) <= MOST_LOAD_WAITS;
}

guint work_last_wait(const GPtrArray *points, const double *places, guint last)
{
    uint64_t count = rss_point_at(points, last)->facts.wait_count.value;
    guint best = last;
    double most_missing = 0;
    for (guint i = 0; i < last; i++) {
        double missing = LITTLE_SHARE * (double)count * (1 - places[i]) -
                         (double)amount_less(count, rss_point_at(points, i)->facts.wait_count.value);
        best = missing > most_missing ? i : best;
        most_missing = MAX(most_missing, missing);
    }
    return most_missing >= 1 ? best : last;
}
