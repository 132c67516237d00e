/* Puts into words the free space that only the allocator's own statistics show. */
#include "analyzer/diagnose/lineless_space.h"

#include "analyzer/diagnose/free_space.h"

#include <inttypes.h>

void lineless_space_offer(const Evidence *evidence, uint64_t bytes, GArray *row_bytes)
{
    uint64_t all_bytes = free_bytes_sum(evidence->measured->census->lineless);
    RowBytes space = {ROW_NONE, amount_scaled(bytes, 1 - amount_share(evidence->refilled_bytes, all_bytes))};
    g_array_append_val(row_bytes, space);
}

static bool is_older(const Evidence *evidence)
{
    return profile_lead(evidence->profile)->has_older_heap;
}

/* Whether the census names a line for next to none of the pinned space. */
static bool is_all_lineless(const Evidence *evidence)
{
    return evidence->measured->census->lineless.pinned_bytes >=
           amount_scaled(evidence->measured->parts[PART_PINNED], MOST_SHARE);
}

static char *describe_sizes(const Evidence *evidence)
{
    const HeapSpace *space = &evidence->measured->census->stated;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < LINES_PER_CAUSE && is_all_lineless(evidence); i++) {
        const SizeUse *size = &space->pinners[i];
        if (size->pinned_bytes > amount_scaled(space->pinned_bytes, SLIGHT_SHARE))
            g_string_append_printf(text, "%s %" PRIu64 " to %" PRIu64 " B %s%s",
                                   i ? ", those of" : "Blocks of", MAX(size->least_bytes, 1),
                                   size->most_bytes, i ? "" : "pin ", label_bytes(size->pinned_bytes).text);
    }
    if (!text->len)
        g_string_append(text,
                        is_all_lineless(evidence) ? "Blocks of many sizes pin it" : "Other blocks pin this");
    if (space->flags & SPACE_IS_PARTIAL)
        g_string_append_printf(text, ", in the part of its heap that %s tells of", space->allocator);
    return g_string_free(text, FALSE);
}

void lineless_space_explain_gaps(const Evidence *evidence, Finding *finding)
{
    g_autofree char *sizes = describe_sizes(evidence);
    finding->mechanism = is_older(evidence) ? "older-heap" : "unsampled";
    finding->evidence =
        g_strdup_printf("%s. %s, so their line is unknown.", sizes,
                        is_older(evidence) ? "They are older than the recording" : "None was sampled");
    g_autofree char *remedy = is_older(evidence) ? g_strdup("record a run from its start")
                                                 : g_strdup_printf("sample more often, as with %s,",
                                                                   evidence_finer_sampling(evidence).text);
    finding->advice = g_strdup_printf("%s to get the line. Then give the blocks that live on a pool of their "
                                      "own, or copy them into one array.",
                                      remedy);
    finding->futile = free_space_futile(evidence, free_space_setup(evidence, ROW_NONE).allocator, false);
}

void lineless_space_explain_empty_pages(const Evidence *evidence, const char *reason, Finding *finding)
{
    finding->mechanism = is_older(evidence) ? "older-heap" : "unsampled";
    finding->evidence = g_strdup_printf(
        "Freed blocks left %s%s. %s, so their line is unknown.", label_bytes(finding->bytes).text, reason,
        is_older(evidence) ? "They are older than the recording" : "Too few were sampled");
}

char *lineless_space_describe_use(const Evidence *evidence)
{
    const HeapSpace *space = evidence->measured ? &evidence->measured->census->stated : NULL;
    if (!space || !*space->allocator || !evidence_is_notable(evidence, space->used_bytes))
        return g_strdup("");
    if (space->flags & SPACE_HIDES_PINNED)
        return g_strdup_printf(", and this %s keeps no statistics on gaps", space->allocator);
    return g_strdup_printf(", and %s has %s%s in use", space->allocator,
                           space->flags & SPACE_IS_PARTIAL ? "at least " : "",
                           label_bytes(space->used_bytes).text);
}
