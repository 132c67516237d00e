/* Memory outside the heap: the program's own mappings, stacks, and what no event explains. */
#include "analyzer/diagnose/rules.h"

static void advise(const Evidence *evidence, Finding *finding, const LineLevel *line)
{
    if (line->stack_bytes > line->mapped_bytes) {
        finding->mechanism = "thread-stacks";
        finding->advice = g_strdup_printf(
            "%s, use a fixed pool of them, or move large locals to the heap.",
            advice_in_language(evidence_row(evidence, line->row), "end and join threads sooner",
                               "end and join threads sooner", "let threads end and join them sooner"));
        finding->futile = g_strdup("allocator settings, or a smaller stack limit: only touched pages count.");
        return;
    }
    bool is_file = line->file_bytes > line->mapped_bytes / 2;
    finding->mechanism = is_file ? "file-mappings" : "mappings";
    finding->advice =
        g_strdup(is_file ? "munmap or MADV_DONTNEED the ranges that are done with. The kernel can "
                           "drop a file's clean pages when memory is short."
                         : "munmap each mapping when it is done with, reuse one, or release its "
                           "pages with MADV_DONTNEED.");
    finding->futile = g_strdup("malloc_trim or another allocator.");
}

static char *summarise(const Evidence *evidence, uint64_t bytes, const char *what)
{
    return g_strdup_printf("%s of %s resident is %s, not the heap.", label_bytes(bytes).text,
                           label_bytes(evidence->moment->rss_bytes).text, what);
}

static void add_line(Evidence *evidence, RowBytes maker, uint64_t all_bytes)
{
    Trend trend = trend_of_mappings(evidence, maker.row);
    bool is_growing = trend.shape == SHAPE_RISING && evidence_is_notable(evidence, trend.growth_bytes);
    Urgency urgency = is_growing                               ? URGENCY_GROWING
                      : evidence_is_large(evidence, all_bytes) ? URGENCY_NORMAL
                                                               : URGENCY_MINOR;
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, urgency, maker.row, maker.bytes);
    LineLevel line = rss_point_line(evidence->moment, maker.row);
    bool is_stacks = line.stack_bytes > line.mapped_bytes;
    finding->cause_bytes = all_bytes;
    finding->summary = summarise(evidence, evidence->moment->parts[is_stacks ? PART_STACKS : PART_MAPPINGS],
                                 is_stacks ? "thread stacks" : "mapped directly");
    g_autofree char *growth =
        is_growing ? g_strdup_printf(", and still grow by %s", trend_rate(&trend).text) : NULL;
    finding->evidence = g_strdup_printf(
        "%s hold %s%s.", is_stacks ? "The stacks of the threads started here" : "The mappings made here",
        label_bytes(maker.bytes).text, growth ? growth : "");
    advise(evidence, finding, &line);
}

static void add_main_stack(Evidence *evidence, uint64_t bytes)
{
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, URGENCY_NORMAL, ROW_NONE, bytes);
    finding->mechanism = "main-stack";
    finding->summary = summarise(evidence, bytes, "stack");
    finding->evidence = g_strdup("A stack keeps the pages of the deepest call that it has made.");
    finding->advice = g_strdup("look for deep recursion and large local arrays.");
}

static void add_unexplained(Evidence *evidence, uint64_t bytes)
{
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, URGENCY_NORMAL, ROW_NONE, bytes);
    finding->mechanism = "unexplained";
    finding->summary =
        g_strdup_printf("%s of %s resident is memory that no recorded call explains.",
                        label_bytes(bytes).text, label_bytes(evidence->moment->rss_bytes).text);
    finding->evidence =
        g_strdup("It may come from a linked-in allocator or from raw system calls, or have been "
                 "touched after the last list of pages.");
    finding->advice = g_strdup("read /proc/PID/smaps while the program runs.");
}

void non_heap_find(Evidence *evidence)
{
    const RssPoint *moment = evidence->moment;
    uint64_t all_bytes = moment->parts[PART_MAPPINGS] + moment->parts[PART_STACKS];
    uint64_t lineless_bytes = moment->parts[PART_STACKS];
    g_autoptr(GArray) makers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(moment->lines, LineLevel, i);
        g_array_append_val(makers, ((RowBytes){line->row, line->mapped_bytes + line->stack_bytes}));
        lineless_bytes = amount_less(lineless_bytes, line->stack_bytes);
    }
    evidence_keep_greatest(makers, MAX(LARGE_BYTES, all_bytes / 10));
    if (evidence_is_large(evidence, lineless_bytes)) {
        add_main_stack(evidence, lineless_bytes);
        all_bytes -= lineless_bytes;
    }
    for (guint i = 0; i < makers->len && evidence_is_notable(evidence, all_bytes); i++)
        add_line(evidence, g_array_index(makers, RowBytes, i), all_bytes);
    /* Without a census the heap's free space is in the remainder too. */
    uint64_t remainder_bytes = MIN(moment->parts[PART_REMAINDER],
                                   !evidence->measured ? 0 : evidence->measured->parts[PART_REMAINDER]);
    /* A block from before the recording can be touched after its start. */
    if (evidence_is_large(evidence, remainder_bytes) && !profile_lead(evidence->profile)->has_older_heap)
        add_unexplained(evidence, remainder_bytes);
}
