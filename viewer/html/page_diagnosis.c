/* Writes the verdicts and the findings. */
#include "analyzer/profile/failed_calls.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/memory_wording.h"
#include "analyzer/profile/wording.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

/* A process has so many times fewer steps of holders than the run, with an account and without. */
enum { STEPS_PER_STEP_WITH_ACCOUNT = 8, STEPS_PER_STEP_WITHOUT = 100 };

static void write_finding(PageData *data, const Finding *finding)
{
    JsonWriter *json = data->json;
    bool is_listed = page_lists_process(data, finding->process);
    json_begin_object(json, NULL);
    json_put_finding(json, data->profile, finding);
    json_put_integer(json, "process",
                     is_listed ? (int64_t)id_map_get(&data->number_of_process, finding->process) : -1);
    json_put_integer(json, "lineIndex", page_line_of_row(data, finding->row));
    json_put_integer(json, "relatedIndex", page_line_of_row(data, finding->related_row));
    page_holding_write(data, &finding->holder);
    json_begin_array(json, "callerLocations");
    for (size_t i = 0; i < MOST_CALLERS && finding->callers[i]; i++)
        json_put_integer(json, NULL, numbering_index(&data->locations, finding->callers[i]));
    json_end(json);
    json_end(json);
}

static void put_verdict(JsonWriter *json, const Diagnosis *diagnosis)
{
    json_put_text(json, "verdict", cause_name(diagnosis->verdict));
    json_put_text(json, "summary", diagnosis->summary);
}

static void put_findings(PageData *data, const Diagnosis *diagnosis)
{
    put_verdict(data->json, diagnosis);
    json_begin_array(data->json, "findings");
    for (guint i = 0; i < diagnosis->findings->len; i++)
        write_finding(data, &g_array_index(diagnosis->findings, Finding, i));
    json_end(data->json);
}

/* It has rows of its own, so its line is given in words. */
static void write_whole_run(JsonWriter *json, const Analysis *whole)
{
    const GArray *findings = whole->diagnosis->findings;
    const Row *line =
        findings->len ? profile_line(whole->profile, g_array_index(findings, Finding, 0).row) : NULL;
    json_begin_object(json, "wholeRun");
    put_verdict(json, whole->diagnosis);
    json_take_text(json, "place", line ? wording_place(line->location, 0) : NULL);
    json_end(json);
}

/* The holders of a run's only process are the run's, and are not written twice. */
static void put_scan(PageData *data, const ListedProcess *listed)
{
    const ProfileProcess *process = &data->profile->processes[listed->index];
    if (!process->scans.holders) {
        json_take_text(data->json, "whyNoScan", wording_missing_scan(data->profile, process));
        return;
    }
    json_put_count(data->json, "scanNs", process->scans.time_ns);
    json_put_flag(data->json, "hasExitScan", process->scans.has_exit_scan);
    if (data->profile->process_count > 1)
        page_holders_write(data, process->scans.holders,
                           data->limits.lines /
                               (listed->has_account ? STEPS_PER_STEP_WITH_ACCOUNT : STEPS_PER_STEP_WITHOUT));
}

void page_diagnosis_write(PageData *data)
{
    JsonWriter *json = data->json;
    json_take_text(json, "failedCalls", failed_calls_sentence(data->profile));
    json_take_text(json, "copies", memory_wording_copies(data->profile));
    json_begin_object(json, "diagnosis");
    put_findings(data, data->diagnosis);
    if (data->profile->holders)
        page_holders_write(data, data->profile->holders, data->limits.lines);
    json_end(json);
    if (data->options.whole_run)
        write_whole_run(json, data->options.whole_run);
    json_begin_array(json, "diagnoses");
    for (uint32_t i = 0; i < data->listed->len; i++) {
        const ListedProcess *listed = page_listed(data, i);
        json_begin_object(json, NULL);
        put_findings(data, listed->diagnosis);
        put_scan(data, listed);
        if (listed->has_account && listed->diagnosis->moment)
            page_account_write(data, listed);
        json_end(json);
    }
    json_end(json);
}
