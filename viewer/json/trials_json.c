/* Writes the recording's figures, and each trial's. */
#include "viewer/json/trials_json.h"

#include "analyzer/base/amounts.h"
#include "analyzer/compare/saved_report.h"
#include "viewer/json/writer.h"

static void put_trial(JsonWriter *json, const Trial *trial)
{
    json_begin_object(json, NULL);
    json_put_text(json, "name", trial->name);
    json_put_count(json, "peak_rss_bytes", trial->peak_rss_bytes);
    json_put_count(json, "late_rss_bytes", trial->late_rss_bytes);
    json_put_count(json, "page_faults", trial->page_faults);
    json_begin_object(json, "environment");
    g_auto(GStrv) variables = trial_variables(trial);
    for (char **entry = variables; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        json_put_text(json, name, strchr(*entry, '=') + 1);
    }
    json_end(json);
    json_put_nonzero(json, "trim_interval_ns", trial->trim_interval_ns);
    json_put_flag(json, "as_recorded", trial->is_as_recorded);
    json_end(json);
}

void trials_print_json(FILE *stream, const TrialSet *set)
{
    const Subject *subject = set->subject;
    const ProfileProcess *lead = profile_lead(subject->profile);
    JsonWriter *json = &(JsonWriter){stream, .layout = LAYOUT_INDENTED};
    json_begin_object(json, NULL);
    json_put_count(json, "schema", JSON_SCHEMA);
    json_put_flag(json, "complete", log_file_info(subject->file)->losses->len == 0);
    json_put_count(json, "pid", lead->pid);
    json_put_count(json, "calls", set->totals.calls);
    json_put_count(json, "late_ns", amount_less(subject->late_ns, subject->start_ns));
    json_begin_object(json, "recorded");
    json_put_text(json, "allocator", lead->allocator);
    json_put_count(json, "peak_rss_bytes", lead->peak_rss_bytes);
    json_put_count(json, "late_rss_bytes", subject->late_rss_bytes);
    json_end(json);
    json_begin_array(json, "allocators");
    for (guint i = 0; i < set->trials->len; i++)
        if (((const Trial *)set->trials->pdata[i])->state == TRIAL_DONE)
            put_trial(json, set->trials->pdata[i]);
    json_end(json);
    g_autoptr(GPtrArray) caveats = trial_set_caveats(set);
    json_put_texts(json, "warnings", (const char *const *)caveats->pdata, caveats->len);
    json_end(json);
}
