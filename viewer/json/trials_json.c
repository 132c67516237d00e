/* The result of a replay as JSON. */
#include "viewer/text/trials.h"

#include <jansson.h>
#include <string.h>

enum { SCHEMA = 1 };

static json_t *valid_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *trial_value(const Trial *trial)
{
    json_t *environment = json_object();
    g_auto(GStrv) variables = trial_variables(trial);
    for (char **entry = variables; *entry; entry++) {
        g_autofree char *name = g_utf8_make_valid(*entry, (gssize)strcspn(*entry, "="));
        json_object_set_new(environment, name, valid_string(strchr(*entry, '=') + 1));
    }
    return json_pack(
        "{so sI sI sI so so sb}", "name", valid_string(trial->name), "peak_rss_bytes",
        (json_int_t)trial->peak_rss_bytes, "late_rss_bytes", (json_int_t)trial->late_rss_bytes, "page_faults",
        (json_int_t)trial->page_faults, "environment", environment, "trim_interval_ns",
        trial->trim_interval_ns ? json_integer((json_int_t)trial->trim_interval_ns) : json_null(),
        "as_recorded", trial->is_as_recorded);
}

void trials_print_json(FILE *stream, const TrialSet *set)
{
    const Subject *subject = set->subject;
    const ProfileProcess *lead = profile_lead(subject->profile);
    json_t *allocators = json_array();
    for (guint i = 0; i < set->trials->len; i++)
        if (((const Trial *)set->trials->pdata[i])->state == TRIAL_DONE)
            json_array_append_new(allocators, trial_value(set->trials->pdata[i]));
    json_t *warnings = json_array();
    g_autoptr(GPtrArray) caveats = trial_set_caveats(set);
    for (guint i = 0; i < caveats->len; i++)
        json_array_append_new(warnings, valid_string(caveats->pdata[i]));
    json_t *recorded =
        json_pack("{so sI sI}", "allocator", valid_string(lead->allocator), "peak_rss_bytes",
                  (json_int_t)lead->peak_rss_bytes, "late_rss_bytes", (json_int_t)subject->late_rss_bytes);
    json_t *root = json_pack("{si sb sI sI sI so so so}", "schema", SCHEMA, "complete",
                             log_file_info(subject->file)->losses->len == 0, "pid", (json_int_t)lead->pid,
                             "calls", (json_int_t)set->totals.calls, "late_ns",
                             (json_int_t)(subject->late_ns - MIN(subject->late_ns, subject->start_ns)),
                             "recorded", recorded, "allocators", allocators, "warnings", warnings);
    json_dumpf(root, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(root);
}
