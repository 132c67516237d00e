/* Names causes, and frees findings. */
#include "analyzer/diagnose/finding.h"

static void finding_clear(void *data)
{
    Finding *finding = data;
    g_free(finding->summary);
    g_free(finding->evidence);
    g_free(finding->advice);
    g_free(finding->futile);
}

GArray *findings_new(void)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

const char *cause_name(Cause cause)
{
    static const char *const names[] = {"fragmentation", "retention", "non-heap", "leak",   "spike",
                                        "churn",         "plateau",   "healthy",  "unknown"};
    return names[cause];
}
