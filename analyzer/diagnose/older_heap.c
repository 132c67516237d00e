/* Free space in a heap that was there before an attach. No event describes it, but glibc's headers do. */
#include "analyzer/diagnose/rules.h"

static uint64_t free_bytes_of(const HeapSpace *space)
{
    return space->pinned_bytes + space->releasable_bytes;
}

/* Space that the program fills again is no waste, so the walk that found the least of it counts. */
static const HeapSpace *find_fullest(const GPtrArray *points)
{
    const HeapSpace *fullest = NULL;
    for (guint i = 0; i < points->len; i++) {
        const HeapSpace *space = &rss_point_at(points, i)->facts.heap_space;
        if (space->used_bytes && (!fullest || free_bytes_of(space) < free_bytes_of(fullest)))
            fullest = space;
    }
    return fullest;
}

static void explain_gaps(const Evidence *evidence, const HeapSpace *space, Finding *finding)
{
    /* A chunk holds a request and a word, rounded up to two words. */
    uint64_t most_bytes = amount_less(space->pinner_bytes, sizeof(uint64_t));
    uint64_t least_bytes = most_bytes > 3 * sizeof(uint64_t) ? most_bytes - 2 * sizeof(uint64_t) + 1 : 1;
    g_autofree char *sizes = most_bytes ? g_strdup_printf("Blocks of %" G_GUINT64_FORMAT
                                                          " to %" G_GUINT64_FORMAT " B pin most of it",
                                                          least_bytes, most_bytes)
                                        : g_strdup("Blocks of many sizes pin it");
    finding->summary =
        g_strdup_printf("%s of %s resident is gaps between live blocks.", label_bytes(finding->bytes).text,
                        label_bytes(evidence->moment->rss_bytes).text);
    finding->evidence =
        g_strdup_printf("%s. They are older than the recording, so their line is unknown.", sizes);
    finding->advice =
        g_strdup("record a run from its start to get the line. Then give the blocks that live on a "
                 "pool of their own, or copy them into one array.");
    if (!evidence_is_notable(evidence, space->releasable_bytes))
        finding->futile = g_strdup("malloc_trim alone, since these pages are in use.");
}

static void explain_empty_pages(const Evidence *evidence, const HeapSpace *space, Finding *finding)
{
    finding->summary =
        g_strdup_printf("%s of %s resident is empty pages that the allocator keeps.",
                        label_bytes(finding->bytes).text, label_bytes(evidence->moment->rss_bytes).text);
    finding->evidence = g_strdup_printf("glibc's heaps have %s in use. The pages were emptied before the "
                                        "recording, so the line is unknown.",
                                        label_bytes(space->used_bytes).text);
    bool is_at_tops = space->thread_top_bytes > space->releasable_bytes / 2;
    finding->advice = g_strdup(is_at_tops ? "set MALLOC_TRIM_THRESHOLD_=131072, at some cost in speed."
                                          : "call malloc_trim(0) after large frees, or every few seconds.");
    if (is_at_tops)
        finding->futile = g_strdup("malloc_trim, which leaves the top of a thread's arena.");
}

/* NULL if that kind of free space is not worth a finding. */
static Finding *weigh(Evidence *evidence, const HeapSpace *space, Cause cause, uint64_t kind_bytes)
{
    uint64_t wasted_bytes = MIN(free_bytes_of(space), evidence->moment->parts[PART_OLDER]);
    uint64_t bytes = amount_scaled(wasted_bytes, amount_share(kind_bytes, free_bytes_of(space)));
    if (!evidence_is_notable(evidence, bytes))
        return NULL;
    Urgency urgency = evidence_is_large(evidence, bytes) ? URGENCY_NORMAL : URGENCY_MINOR;
    Finding *finding = evidence_add(evidence, cause, urgency, ROW_NONE, bytes);
    finding->mechanism = "older-heap";
    return finding;
}

void older_heap_find(Evidence *evidence)
{
    const HeapSpace *space = find_fullest(evidence->points);
    Finding *finding = space ? weigh(evidence, space, CAUSE_FRAGMENTATION, space->pinned_bytes) : NULL;
    if (finding)
        explain_gaps(evidence, space, finding);
    finding = space ? weigh(evidence, space, CAUSE_RETENTION, space->releasable_bytes) : NULL;
    if (finding)
        explain_empty_pages(evidence, space, finding);
}
