/* A plateau: growth well into the run, then none, as when a cache fills. It looks like a leak at first. */
#include "analyzer/diagnose/trend.h"

enum { LEAST_RUN_NS = 250000000 };

/* Loading a table at the start also ends in a flat line, but serves nobody meanwhile and evicts nothing. */
static bool is_start_up(const Inquiry *inquiry, RowId row, const Trend *trend)
{
    const MemoryPoint *full = memory_history_point(inquiry->history, trend->to_index);
    uint64_t filling_calls = memory_point_line(full, row).calls;
    bool evicts =
        amount_less(memory_point_line(inquiry->moment, row).calls, filling_calls) > filling_calls / 4;
    bool was_working =
        full->bytes / 2 > full->live_bytes && inquiry->moment->calls > full->calls + full->calls / 8;
    bool is_long = trend->to_ns - trend->from_ns > (inquiry->moment->time_ns - inquiry->start_ns) / 3;
    return !evicts && !was_working && !is_long;
}

/* A line whose blocks only replace those of others adds nothing to the heap. */
static bool takes_over(const Inquiry *inquiry, RowId row, const Trend *trend)
{
    guint index = 0;
    while (index < trend->to_index &&
           memory_history_point(inquiry->history, index)->time_ns <= trend->from_ns)
        index++;
    const MemoryPoint *first = memory_history_point(inquiry->history, index);
    const MemoryPoint *full = memory_history_point(inquiry->history, trend->to_index);
    uint64_t own_bytes =
        amount_less(memory_point_line(full, row).live_bytes, memory_point_line(first, row).live_bytes);
    uint64_t others_bytes = first->live_bytes - memory_point_line(first, row).live_bytes;
    /* They must give way all along: a buffer that is dropped once says nothing of this line. */
    const MemoryPoint *middle = memory_history_point(inquiry->history, index + (trend->to_index - index) / 3);
    uint64_t middle_bytes = middle->live_bytes - memory_point_line(middle, row).live_bytes;
    uint64_t last_bytes = full->live_bytes - memory_point_line(full, row).live_bytes;
    uint64_t replaced_bytes = amount_less(others_bytes, last_bytes);
    return replaced_bytes > own_bytes / 4 * 3 &&
           amount_less(others_bytes, middle_bytes) > replaced_bytes / 16 &&
           amount_less(middle_bytes, last_bytes) > replaced_bytes / 16;
}

void plateau_find(Inquiry *inquiry)
{
    if (amount_less(inquiry->moment->time_ns, inquiry->start_ns) < LEAST_RUN_NS || inquiry->remark)
        return;
    g_autoptr(GArray) fillers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; i < inquiry->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(inquiry->moment->lines, LineLevel, i);
        Trend trend = line->resident_bytes >= MIB ? trend_of_line(inquiry, line->row) : (Trend){0};
        if (trend.shape == SHAPE_LEVELLED && !is_start_up(inquiry, line->row, &trend) &&
            !takes_over(inquiry, line->row, &trend)) {
            g_array_append_val(fillers, ((RowBytes){line->row, trend.growth_bytes}));
            all_bytes += trend.growth_bytes;
        }
    }
    if (!inquiry_is_notable(inquiry, all_bytes))
        return;
    inquiry_keep_greatest(fillers, MAX(LARGE_BYTES, all_bytes / 5));
    for (guint i = 0; i < fillers->len; i++) {
        RowBytes filler = g_array_index(fillers, RowBytes, i);
        Trend trend = trend_of_line(inquiry, filler.row);
        Urgency urgency = inquiry_is_large(inquiry, all_bytes) ? URGENCY_NORMAL : URGENCY_MINOR;
        Finding *finding = inquiry_add(inquiry, CAUSE_PLATEAU, urgency, filler.row, filler.bytes);
        const MemoryPoint *full = memory_history_point(inquiry->history, trend.to_index);
        uint64_t later_calls = amount_less(memory_point_line(inquiry->moment, filler.row).calls,
                                           memory_point_line(full, filler.row).calls);
        bool evicts = later_calls > memory_point_line(full, filler.row).calls / 10;
        finding->cause_bytes = all_bytes;
        finding->from_ns = trend.from_ns;
        finding->to_ns = trend.to_ns;
        finding->mechanism = evicts ? "turnover" : "filled";
        finding->summary = g_strdup_printf("Live memory grew by %s until %s, then levelled off.",
                                           label_bytes(all_bytes).text, label_duration(trend.to_ns).text);
        finding->evidence = g_strdup_printf(
            evicts
                ? "It holds %s. Its new blocks have replaced old ones for the last %s."
                : "It holds %s, and has allocated next to nothing for the last %s. More work may add to it.",
            label_bytes(filler.bytes).text, label_duration(inquiry->moment->time_ns - trend.to_ns).text);
        finding->advice = g_strdup("if that is too much, lower the capacity or shrink the entries.");
        finding->futile = g_strdup("malloc_trim or another allocator, since these blocks are live.");
    }
}
