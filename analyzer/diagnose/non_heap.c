/* Memory outside the heap: the program's own mappings, stacks, and what no event explains. */
#include "analyzer/diagnose/non_heap.h"

#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/runtime_heap.h"

Urgency non_heap_urgency(const Evidence *evidence, const Trend *trend, uint64_t bytes)
{
    if (trend->shape == SHAPE_RISING && evidence_is_notable(evidence, trend->growth_bytes))
        return URGENCY_GROWING;
    return evidence_is_large(evidence, bytes) ? URGENCY_NORMAL : URGENCY_MINOR;
}

char *non_heap_summarise(const Evidence *evidence, uint64_t bytes, const char *what)
{
    return g_strdup_printf("%s of %s resident is %s, not the heap.", label_bytes(bytes).text,
                           label_bytes(evidence->moment->rss_bytes).text, what);
}

static bool is_mostly_stacks(const LineLevel *line)
{
    return line->stack_bytes > line->mapped_bytes;
}

static bool is_mostly_inherited(const LineLevel *line)
{
    return line->inherited_bytes > line->mapped_bytes / 2;
}

/* Without smaps only the process's total is known, of which the rest of RSS can hold only so much. */
static bool is_mostly_locked(const RssPoint *moment, const LineLevel *line, uint64_t bytes)
{
    uint64_t least_bytes =
        amount_less(moment->facts.states[STATE_LOCKED].value, amount_less(moment->rss_bytes, bytes));
    return MAX(line->locked_bytes, least_bytes) > bytes / 2;
}

static void advise_on_stacks(const Evidence *evidence, Finding *finding, bool is_locked)
{
    if (is_locked) {
        finding->mechanism = "locked";
        finding->advice =
            g_strdup("give these threads smaller stacks, or pass MCL_ONFAULT to mlockall. A locked stack is "
                     "resident as a whole, and glibc keeps some after their threads have ended.");
        finding->futile = "allocator settings.";
        return;
    }
    finding->mechanism = "thread-stacks";
    finding->advice = g_strdup_printf(
        "%s, use a fixed pool of them, or do without large locals.",
        advice_in_language(evidence_row(evidence, finding->row), "end and join threads sooner",
                           "end and join threads sooner", "let threads end and join them sooner"));
    finding->futile = "allocator settings, or a smaller stack limit: only touched pages count.";
}

static void advise_on_mappings(Finding *finding, const LineLevel *line, bool is_locked)
{
    const char *advice = NULL;
    finding->futile = FUTILE_ALLOCATOR;
    if (line->lazy_free_bytes > line->mapped_bytes / 2) {
        finding->mechanism = "lazily-freed";
        finding->can_be_dropped = true;
        advice = "use MADV_DONTNEED in place of MADV_FREE, if RSS must fall at once. The kernel takes lazily "
                 "freed pages only when memory is short.";
    } else if (is_locked) {
        finding->mechanism = "locked";
        advice = "map less, or lock with MLOCK_ONFAULT or MCL_ONFAULT. A locked mapping is resident as a "
                 "whole, used or not.";
        finding->futile = "munlock alone, since the pages stay.";
    } else if (is_mostly_inherited(line)) {
        /* It cannot outgrow the segment, so a leak elsewhere comes first. */
        finding->urgency = MIN(finding->urgency, URGENCY_NORMAL);
        finding->mechanism = "shared-memory";
        advice =
            "make the segment smaller if it is too large. RSS grows only until all of it is touched, and "
            "each process that touches a page counts that same page.";
    } else if (line->shared_bytes > line->mapped_bytes / 2) {
        finding->mechanism = "shared-memory";
        advice =
            finding->urgency == URGENCY_GROWING
                ? "unmap or detach each segment when it is done with, and remove it. MADV_REMOVE frees "
                  "pages within one; MADV_DONTNEED only takes them out of RSS."
                : "make it smaller if it is too large. Processes that map it count the same pages, so it "
                  "costs the machine this only once.";
    } else if (line->file_bytes > line->mapped_bytes / 2) {
        finding->mechanism = "file-mappings";
        finding->can_be_dropped = true;
        advice = "munmap or MADV_DONTNEED the ranges that are done with. The kernel can drop a file's clean "
                 "pages when memory is short.";
    } else {
        finding->mechanism = "mappings";
        advice = "munmap each mapping when it is done with, reuse one, or release its pages with "
                 "MADV_DONTNEED. If they are the heap of an allocator or a runtime, find what is kept there.";
    }
    finding->advice = g_strdup(advice);
}

static void add_line(Evidence *evidence, RowBytes maker, uint64_t all_bytes)
{
    const RssPoint *moment = evidence->moment;
    Trend trend = trend_of_mappings(evidence, maker.row);
    Urgency urgency = non_heap_urgency(evidence, &trend, all_bytes);
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, urgency, maker.row, maker.bytes);
    LineLevel line = rss_point_line(moment, maker.row);
    finding->cause_bytes = all_bytes;
    if (is_mostly_stacks(&line))
        finding->summary = non_heap_summarise(evidence, moment->parts[PART_STACKS], "thread stacks");
    else if (line.shared_bytes > line.mapped_bytes / 2)
        finding->summary =
            non_heap_summarise(evidence, moment->facts.states[STATE_SHARED].value, "shared memory");
    else
        finding->summary = non_heap_summarise(evidence, moment->parts[PART_MAPPINGS], "mapped directly");
    g_autofree char *growth = urgency == URGENCY_GROWING
                                  ? g_strdup_printf(", and still grow by %s", trend_rate(&trend).text)
                                  : NULL;
    const char *subject = is_mostly_stacks(&line)      ? "The stacks of the threads started here"
                          : is_mostly_inherited(&line) ? "The mappings made here before the fork"
                                                       : "The mappings made here";
    finding->evidence =
        g_strdup_printf("%s hold %s%s.", subject, label_bytes(maker.bytes).text, growth ? growth : "");
    bool is_locked = is_mostly_locked(moment, &line, maker.bytes);
    if (is_mostly_stacks(&line))
        advise_on_stacks(evidence, finding, is_locked);
    else
        advise_on_mappings(finding, &line, is_locked);
    callers_name(evidence, urgency == URGENCY_GROWING ? trend.from_index : FROM_NOTHING,
                 evidence->moment_index);
}

/*
 * Mappings that hold steady and are in use would be no fault in the heap either. A runtime's heap has a rule
 * of its own.
 */
static bool is_blameless(const Evidence *evidence, const LineLevel *line)
{
    if (runtime_heap_owns(evidence, line))
        return true;
    if (is_mostly_stacks(line) || line->lazy_free_bytes > line->mapped_bytes / 2 ||
        is_mostly_locked(evidence->moment, line, line->mapped_bytes))
        return false;
    if (!line->mapped_bytes || evidence_is_brief(evidence))
        return true;
    /* A large pool whose last few pages come into use is steady. */
    Trend trend = trend_of_mappings(evidence, line->row);
    return trend.shape != SHAPE_RISING || (trend.growth_bytes < line->mapped_bytes / 2 &&
                                           !evidence_is_notable(evidence, trend.growth_bytes));
}

static void add_main_stack(Evidence *evidence, uint64_t bytes)
{
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, URGENCY_NORMAL, ROW_NONE, bytes);
    finding->mechanism = "main-stack";
    finding->summary = non_heap_summarise(evidence, bytes, "stack");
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
    uint64_t all_bytes = amount_less(moment->parts[PART_MAPPINGS], rss_point_lineless_shared_bytes(moment)) +
                         moment->parts[PART_STACKS];
    uint64_t lineless_bytes = moment->parts[PART_STACKS];
    g_autoptr(GArray) makers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(moment->lines, LineLevel, i);
        if (is_blameless(evidence, line))
            all_bytes = amount_less(all_bytes, line->mapped_bytes);
        else
            g_array_append_val(makers, ((RowBytes){line->row, line->mapped_bytes + line->stack_bytes}));
        lineless_bytes = amount_less(lineless_bytes, line->stack_bytes);
    }
    evidence_keep_greatest(makers, all_bytes);
    if (evidence_is_large(evidence, lineless_bytes)) {
        add_main_stack(evidence, lineless_bytes);
        all_bytes -= lineless_bytes;
    }
    for (guint i = 0; i < makers->len && evidence_is_notable(evidence, all_bytes); i++)
        add_line(evidence, g_array_index(makers, RowBytes, i), all_bytes);
    /* Without a census the heap's free space is in the remainder too. */
    uint64_t remainder_bytes =
        MIN(moment->parts[PART_REMAINDER],
            !evidence_is_exact(evidence) ? 0 : evidence->measured->parts[PART_REMAINDER]);
    /* A block from before the recording can be touched after its start. */
    if (evidence_is_large(evidence, remainder_bytes) && !profile_lead(evidence->profile)->has_older_heap)
        add_unexplained(evidence, remainder_bytes);
}
