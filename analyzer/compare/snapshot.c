/* Copies what is compared out of a Profile, which is too large to hold two of. */
#include "analyzer/compare/snapshot.h"

#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/profile/attribution.h"
#include "analyzer/profile/ranking.h"

#include <sys/stat.h>

enum { CARGO_HASH_LENGTH = 16 };

Snapshot *snapshot_new(const char *name)
{
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){
        .strings = g_string_chunk_new(4096),
        .is_complete = true,
        .lines = g_array_new(FALSE, TRUE, sizeof(SnapshotLine)),
        .findings = g_array_new(FALSE, TRUE, sizeof(SnapshotFinding)),
        .options = g_ptr_array_new(),
        .warnings = g_ptr_array_new(),
    };
    snapshot->name = snapshot_keep(snapshot, name);
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    g_array_unref(snapshot->lines);
    g_array_unref(snapshot->findings);
    g_ptr_array_unref(snapshot->options);
    g_ptr_array_unref(snapshot->warnings);
    g_string_chunk_free(snapshot->strings);
    g_free(snapshot);
}

char *snapshot_keep(const Snapshot *snapshot, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(snapshot->strings, valid) : NULL;
}

/* A file that was edited after the build would give the text of other lines. Some builds stamp a time of 1.
 */
static bool is_source_newer(const SnapshotLine *line)
{
    struct stat source;
    struct stat module;
    return stat(line->file, &source) == 0 && stat(line->module, &module) == 0 && module.st_mtime > 1 &&
           (source.st_mtime != module.st_mtime
                ? source.st_mtime > module.st_mtime
                : source.st_mtim.tv_nsec > module.st_mtim.tv_nsec && module.st_mtim.tv_nsec);
}

SnapshotLine snapshot_line_at(const Snapshot *snapshot, const Profile *profile, const Location *location)
{
    if (!location)
        return (SnapshotLine){.function = "(unknown stack)", .short_function = "(unknown stack)"};
    SnapshotLine line = {
        .file = snapshot_keep(snapshot, location->file),
        .number = location->line,
        .function = snapshot_keep(snapshot, location->function),
        .short_function = snapshot_keep(snapshot, location->short_function),
        .module = snapshot_keep(snapshot, location->module_path),
    };
    const char *source = profile_source_text(profile, location);
    if (source && !is_source_newer(&line))
        line.source = snapshot_keep(snapshot, source);
    return line;
}

static void add_lines(Snapshot *snapshot, const Profile *profile)
{
    size_t row_count = 0;
    g_autoptr(GPtrArray) rows =
        profile_rank_rows(profile, GROUP_LINE, &(Ranking){.has_callers = true}, &row_count);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        SnapshotLine line = snapshot_line_at(snapshot, profile, row->location);
        line.library_call = snapshot_keep(snapshot, profile_row_library_call(profile, row));
        memcpy(line.values, row->self.main, sizeof line.values);
        g_array_append_val(snapshot->lines, line);
    }
}

static void add_diagnosis(Snapshot *snapshot, const Profile *profile)
{
    const Diagnosis *diagnosis = profile->diagnosis;
    snapshot->verdict = cause_name(diagnosis->verdict);
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        SnapshotFinding kept = {.kind = cause_name(finding->cause), .bytes = finding->bytes};
        if (finding->row != ROW_NONE)
            kept.place = snapshot_line_at(snapshot, profile, profile_row(profile, finding->row)->location);
        if (finding->urgency != URGENCY_MINOR)
            g_array_append_val(snapshot->findings, kept);
    }
}

void snapshot_add_process(Snapshot *snapshot, const ProfileProcess *process, bool is_lead)
{
    if (is_lead) {
        snapshot->executable = snapshot_keep(snapshot, process->executable);
        snapshot->exit_status = process->end == LOG_END_EXIT ? process->end_code : 0;
        snapshot->is_at_exit = process_fate(process) != FATE_OPEN;
    }
    if (process->is_running)
        snapshot->ending = "was still running";
    else if (is_lead && process_fate(process) == FATE_KILLED)
        snapshot->ending = "was killed or crashed";
}

void snapshot_cut_by_range(Snapshot *snapshot)
{
    snapshot->ending = NULL;
    snapshot->is_at_exit = false;
}

Snapshot *snapshot_of_profile(const Profile *profile, const char *name)
{
    const ProfileProcess *lead = profile_lead(profile);
    Snapshot *snapshot = snapshot_new(name);
    snapshot->command = snapshot_keep(snapshot, lead->command);
    snapshot->allocator = snapshot_keep(snapshot, lead->allocator);
    snapshot->is_complete = profile->is_complete;
    snapshot->is_empty = !profile->totals.calls && !profile->has_range;
    snapshot->is_selected = profile->filter || profile->focus || profile->has_range;
    snapshot->is_rss_lower_bound = lead->is_peak_rss_lower_bound;
    snapshot->has_suppressions = profile->suppressions->len;
    snapshot->sample_interval_bytes = profile->sample_interval_bytes;
    memcpy(snapshot->totals, profile->selected.main, sizeof profile->selected.main);
    snapshot->totals[FIGURE_RSS] = lead->peak_rss_bytes;
    for (guint i = 0; i < profile->processes->len; i++)
        snapshot_add_process(snapshot, &g_array_index(profile->processes, ProfileProcess, i),
                             i == profile->lead);
    if (profile->is_cut_by_range)
        snapshot_cut_by_range(snapshot);
    for (char **option = profile->options; option && *option; option++)
        g_ptr_array_add(snapshot->options, snapshot_keep(snapshot, *option));
    for (guint i = 0; i < profile->warnings->len; i++)
        g_ptr_array_add(snapshot->warnings, snapshot_keep(snapshot, profile->warnings->pdata[i]));
    add_lines(snapshot, profile);
    add_diagnosis(snapshot, profile);
    return snapshot;
}

bool snapshot_line_is_nameless(const SnapshotLine *line)
{
    return !snapshot_line_has_place(line) && strstr(line->function, "+0x");
}

bool snapshot_line_allocates(const SnapshotLine *line)
{
    return line->values[FIGURE_CALLS] || line->values[FIGURE_PEAK] || line->values[FIGURE_LIVE];
}

char *program_stable_name(const char *path)
{
    char *name = g_path_get_basename(path ? path : "program");
    char *dash = strrchr(name, '-');
    if (dash && dash > name && strlen(dash + 1) == CARGO_HASH_LENGTH &&
        strspn(dash + 1, "0123456789abcdef") == CARGO_HASH_LENGTH)
        *dash = '\0';
    return name;
}
