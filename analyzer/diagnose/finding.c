/* Names causes, and frees findings. */
#include "analyzer/diagnose/finding.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"

static void finding_clear(void *data)
{
    Finding *finding = data;
    g_free(finding->summary);
    g_free(finding->evidence);
    g_free(finding->advice);
}

Finding finding_copy(const Finding *finding)
{
    Finding copy = *finding;
    copy.summary = g_strdup(finding->summary);
    copy.evidence = g_strdup(finding->evidence);
    copy.advice = g_strdup(finding->advice);
    return copy;
}

int finding_compare_sizes(const void *first, const void *second)
{
    const Finding *a = first;
    const Finding *b = second;
    if ((a->cause == CAUSE_FAILURE) != (b->cause == CAUSE_FAILURE))
        return a->cause == CAUSE_FAILURE ? -1 : 1;
    uint64_t a_bytes = a->cause == CAUSE_CHURN ? 0 : a->bytes;
    uint64_t b_bytes = b->cause == CAUSE_CHURN ? 0 : b->bytes;
    return COMPARE(b_bytes, a_bytes);
}

GArray *findings_new(void)
{
    return array_of(sizeof(Finding), finding_clear);
}

const char *cause_name(Cause cause)
{
    static const char *const names[] = {"fragmentation", "retention", "non-heap", "bloat",
                                        "leak",          "spike",     "plateau",  "churn",
                                        "failure",       "healthy",   "unknown"};
    return names[cause];
}
