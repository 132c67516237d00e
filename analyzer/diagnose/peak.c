/* Takes the highest reading, or estimates a peak that no reading saw. */
#include "analyzer/diagnose/peak.h"

#include "analyzer/diagnose/evidence.h"

static RowBytes find_holder(const RssPoint *point)
{
    RowBytes most = {0};
    for (guint i = 0; i < point->lines->len; i++) {
        const LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        uint64_t bytes = line->resident_bytes + line->mapped_bytes + line->stack_bytes;
        most = bytes > most.bytes ? (RowBytes){line->row, bytes} : most;
    }
    return most;
}

/* For a peak that came between this point and the one before. */
static uint64_t heap_peak_ns(const ProfileProcess *process, guint index)
{
    uint64_t before_ns = index ? rss_point_at(process->rss_points, index - 1)->time_ns : 0;
    return CLAMP(process->peak_ns, before_ns, rss_point_at(process->rss_points, index)->time_ns);
}

/* What RSS gained beyond the higher of the readings around the peak is live as far as the heap gained too. */
static RssPeak estimate(const ProfileProcess *process, guint index, RowId heap_peak_row)
{
    const RssPoint *after = rss_point_at(process->rss_points, index);
    const RssPoint *before = rss_point_at(process->rss_points, index - (index > 0));
    const RssPoint *nearest = before->rss_bytes > after->rss_bytes ? before : after;
    RssPeak peak = {.point = *nearest};
    RssPoint *point = &peak.point;
    uint64_t gained_bytes = after->high_rss_bytes - nearest->rss_bytes;
    uint64_t live_bytes = MIN(gained_bytes, amount_less(after->high_bytes, nearest->parts[PART_LIVE]));
    bool is_heaps_peak = after->high_bytes >= amount_scaled(process->peak_bytes, 1 - SLIGHT_SHARE);
    point->census = NULL;
    point->rss_bytes = after->high_rss_bytes;
    point->live_bytes = after->high_bytes;
    point->time_ns = is_heaps_peak ? heap_peak_ns(process, index) : after->time_ns;
    point->parts[PART_LIVE] += live_bytes;
    point->parts[PART_REMAINDER] += gained_bytes - live_bytes;
    RowBytes holder = find_holder(nearest);
    if (holder.bytes >= gained_bytes)
        peak.row = holder.row;
    else if (is_heaps_peak && live_bytes >= gained_bytes / 2)
        peak.row = heap_peak_row;
    return peak;
}

/* Whether the heap's peak came just before the point, and the frees that followed it had begun. */
static bool saw_heap_peak(const ProfileProcess *process, const RssPoint *point)
{
    return point->high_bytes >= amount_scaled(process->peak_bytes, 1 - DRIFT_SHARE) &&
           amount_less(point->high_bytes, point->live_bytes) >
               MAX(amount_scaled(point->rss_bytes, SLIGHT_SHARE), RSS_DRIFT_BYTES);
}

static void restore_freed(RssPoint *point)
{
    static const RssPart free_parts[] = {PART_RELEASABLE, PART_PINNED, PART_REMAINDER};
    for (size_t i = 0; i < G_N_ELEMENTS(free_parts); i++) {
        uint64_t bytes = MIN(point->parts[free_parts[i]], amount_less(point->high_bytes, point->live_bytes));
        point->parts[free_parts[i]] -= bytes;
        point->parts[PART_LIVE] += bytes;
        point->live_bytes += bytes;
    }
    point->census = NULL;
}

RssPeak peak_find(const ProfileProcess *process, RowId heap_peak_row)
{
    const GPtrArray *points = process->rss_points;
    guint highest = 0;
    const RssPoint *seen = rss_point_at(points, 0);
    for (guint i = 0; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        highest = point->high_rss_bytes > rss_point_at(points, highest)->high_rss_bytes ? i : highest;
        /* RSS stays at its peak while blocks are freed, and the lines that made it show before that. */
        uint64_t drift_bytes = MIN(RSS_DRIFT_BYTES, amount_scaled(seen->rss_bytes, SLIGHT_SHARE));
        if (point->rss_bytes > seen->rss_bytes + drift_bytes ||
            (point->rss_bytes >= seen->rss_bytes && point->live_bytes >= seen->live_bytes &&
             (point->high_bytes >= seen->high_bytes || !saw_heap_peak(process, seen))))
            seen = point;
    }
    uint64_t peak_bytes = rss_point_at(points, highest)->high_rss_bytes;
    /* A reading this near the peak stands for it. */
    uint64_t slight_bytes = MAX(amount_scaled(peak_bytes, SLIGHT_SHARE), RSS_DRIFT_BYTES);
    if (amount_less(peak_bytes, seen->rss_bytes) > slight_bytes)
        return estimate(process, highest, heap_peak_row);
    RssPeak peak = {*seen, find_holder(seen).row};
    if (peak.row == ROW_NONE)
        peak.row = heap_peak_row;
    /* Beside an older heap, the few blocks that the log has explain nothing. */
    if (process->peak_bytes + seen->parts[PART_MAPPINGS] + seen->parts[PART_STACKS] <
        amount_scaled(seen->older_bytes, SLIGHT_SHARE))
        peak.row = ROW_NONE;
    /* The first reading at the peak can come during the frees that follow it. Those pages were live then. */
    if (saw_heap_peak(process, seen)) {
        restore_freed(&peak.point);
        guint index = 0;
        g_ptr_array_find((GPtrArray *)points, seen, &index);
        peak.point.time_ns = heap_peak_ns(process, index);
        peak.row = heap_peak_row;
    }
    return peak;
}
