/* The margins of error of the findings of a sampled log. */
#include "analyzer/diagnose/rules.h"

/*
 * A sampled block stands for no more than an interval beyond its own size, which bounds the variance of a
 * sum. Mappings and RSS are measured, and a census has errors of its own.
 */
static uint64_t find_error(const Evidence *evidence, const Finding *finding)
{
    const Row *row = evidence_row(evidence, finding->row);
    bool is_of_blocks =
        finding->cause >= CAUSE_LEAK && finding->cause <= CAUSE_CHURN && row && row->self.calls;
    if (!is_of_blocks)
        return finding->error_bytes;
    return estimate_error(MIN((double)finding->bytes * (double)evidence->profile->sample_interval_bytes,
                              row->details.bytes_variance));
}

void errors_state(Evidence *evidence)
{
    for (guint i = 0; evidence->profile->sample_interval_bytes && i < evidence->findings->len; i++) {
        Finding *finding = &g_array_index(evidence->findings, Finding, i);
        finding->error_bytes = find_error(evidence, finding);
        if (finding->error_bytes < amount_scaled(finding->bytes, DRIFT_SHARE) || !finding->error_bytes)
            continue;
        g_autofree char *facts = finding->evidence;
        finding->evidence =
            g_strdup_printf("%s The samples give its %s to within %s.", facts,
                            label_bytes(finding->bytes).text, label_bytes(finding->error_bytes).text);
    }
}
