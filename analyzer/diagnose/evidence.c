/* Thresholds and helpers that the rules share. */
#include "analyzer/diagnose/evidence.h"

#include "analyzer/diagnose/work.h"
#include "analyzer/profile/wording.h"

#include <inttypes.h>

bool bytes_are_large(uint64_t bytes, uint64_t rss_bytes)
{
    return bytes >= LARGE_BYTES && bytes >= amount_scaled(rss_bytes, LARGE_SHARE);
}

bool evidence_is_large(const Evidence *evidence, uint64_t bytes)
{
    return bytes_are_large(bytes, evidence->moment->rss_bytes);
}

bool evidence_is_notable(const Evidence *evidence, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= amount_scaled(evidence->moment->rss_bytes, NOTABLE_SHARE);
}

bool evidence_is_dominant(const Evidence *evidence, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= amount_scaled(evidence->moment->rss_bytes, DOMINANT_SHARE);
}

uint64_t evidence_least_leak_bytes(const Evidence *evidence)
{
    return CLAMP(amount_scaled(evidence->moment->rss_bytes, DRIFT_SHARE), LEAST_LEAK_BYTES, SURE_LEAK_BYTES);
}

bool evidence_is_brief(const Evidence *evidence)
{
    return amount_less(evidence->moment->time_ns, evidence->start_ns) < LEAST_RUN_NS;
}

bool evidence_was_awake(const Evidence *evidence, guint index)
{
    return rss_point_at(evidence->points, index)->time_ns <
           profile_lead(evidence->profile)->scans.awake_until_ns;
}

bool evidence_has_no_waiting(const Evidence *evidence, guint index)
{
    return evidence_was_awake(evidence, index) ||
           work_has_no_waiting(evidence->points, index, evidence->start_ns);
}

const char *evidence_huge_page_caveat(const Evidence *evidence)
{
    return evidence->moment->facts.states[STATE_HUGE].is_known
               ? ""
               : " That is inferred from where the pages lie; AnonHugePages in /proc/PID/smaps would confirm "
                 "it.";
}

Label evidence_finer_sampling(const Evidence *evidence)
{
    Label label;
    g_snprintf(label.text, sizeof label.text, "--sample=%" PRIu64 "K",
               MAX(evidence->profile->sample_interval_bytes / FINER_SAMPLING >> 10, 1));
    return label;
}

void evidence_remark(Evidence *evidence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    evidence->remark = evidence->remark ? evidence->remark : g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

Finding *evidence_add(Evidence *evidence, Cause cause, Urgency urgency, RowId row, uint64_t bytes)
{
    Finding finding = {.cause = cause,
                       .urgency = urgency,
                       .row = row,
                       .bytes = bytes,
                       .cause_bytes = bytes,
                       .from_ns = evidence->start_ns,
                       .to_ns = evidence->moment->time_ns};
    g_array_append_val(evidence->findings, finding);
    return &g_array_index(evidence->findings, Finding, evidence->findings->len - 1);
}

static int compare_greatest_first(const void *first, const void *second)
{
    return COMPARE(((const RowBytes *)second)->bytes, ((const RowBytes *)first)->bytes);
}

void evidence_keep_greatest(GArray *row_bytes, uint64_t all_bytes)
{
    uint64_t least_bytes = MAX(LEAST_LEAK_BYTES, amount_scaled(all_bytes, OWN_FINDING_SHARE));
    g_array_sort(row_bytes, compare_greatest_first);
    guint count = 0;
    while (count < MIN(row_bytes->len, LINES_PER_CAUSE) &&
           g_array_index(row_bytes, RowBytes, count).bytes >= (count ? least_bytes : 1))
        count++;
    g_array_set_size(row_bytes, count);
}

char *evidence_place(const Evidence *evidence, RowId row)
{
    return wording_place(row != ROW_NONE ? evidence_row(evidence, row)->location : NULL, 0);
}

void evidence_withdraw(Evidence *evidence, Cause cause, RowId row)
{
    for (guint i = evidence->findings->len; i-- > 0;)
        if (g_array_index(evidence->findings, Finding, i).row == row &&
            g_array_index(evidence->findings, Finding, i).cause == cause)
            g_array_remove_index(evidence->findings, i);
}
