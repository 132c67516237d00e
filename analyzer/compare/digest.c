/* Copies what is compared out of an analysis, which is too large to hold two of. */
#include "analyzer/compare/digest.h"

#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/ranking.h"
#include "analyzer/profile/wording.h"

#include <sys/stat.h>

enum { CARGO_HASH_LENGTH = 16, NAMED_CHILDREN = 10 };

Digest *digest_new(const char *name)
{
    Digest *digest = g_new(Digest, 1);
    *digest = (Digest){
        .strings = g_string_chunk_new(4096),
        .is_complete = true,
        .lines = g_array_new(FALSE, TRUE, sizeof(DigestLine)),
        .findings = g_array_new(FALSE, TRUE, sizeof(DigestFinding)),
        .holders = g_array_new(FALSE, TRUE, sizeof(DigestHolder)),
        .programs = g_ptr_array_new(),
        .options = g_ptr_array_new(),
        .warnings = g_ptr_array_new(),
    };
    digest->name = digest_keep(digest, name);
    return digest;
}

void digest_free(Digest *digest)
{
    if (!digest)
        return;
    g_array_unref(digest->lines);
    g_array_unref(digest->findings);
    g_array_unref(digest->holders);
    g_ptr_array_unref(digest->programs);
    g_ptr_array_unref(digest->options);
    g_ptr_array_unref(digest->warnings);
    g_string_chunk_free(digest->strings);
    g_free(digest);
}

char *digest_keep(const Digest *digest, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(digest->strings, valid) : NULL;
}

/* A file edited after the build would give the text of other lines. Some builds stamp a time of 1. */
static bool is_source_newer(const DigestLine *line)
{
    struct stat source;
    struct stat module;
    return stat(line->file, &source) == 0 && stat(line->module, &module) == 0 && module.st_mtime > 1 &&
           (source.st_mtime != module.st_mtime
                ? source.st_mtime > module.st_mtime
                : source.st_mtim.tv_nsec > module.st_mtim.tv_nsec && module.st_mtim.tv_nsec);
}

DigestLine digest_line_at(const Digest *digest, const Profile *profile, const Location *location)
{
    if (!location)
        return (DigestLine){.function = "(unknown stack)", .short_function = "(unknown stack)"};
    DigestLine line = {
        .file = digest_keep(digest, location->file),
        .number = location->line,
        .function = digest_keep(digest, location->function),
        .short_function = digest_keep(digest, location->short_function),
        .module = digest_keep(digest, location->module_path),
    };
    const char *source = profile_source_text(profile, location);
    if (source && !is_source_newer(&line))
        line.source = digest_keep(digest, source);
    return line;
}

static void add_lines(Digest *digest, const View *view)
{
    const Profile *profile = view->profile;
    size_t row_count = 0;
    g_autoptr(GPtrArray) rows = view_rank_rows(view, GROUP_LINE, &(Ranking){.has_callers = true}, &row_count);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        DigestLine line = digest_line_at(digest, profile, row->location);
        line.library_call = digest_keep(digest, profile_row_library_call(profile, row));
        line.row = row->id;
        memcpy(line.values, row->self.main, sizeof line.values);
        g_array_append_val(digest->lines, line);
    }
}

static void add_diagnosis(Digest *digest, const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const Diagnosis *diagnosis = analysis->diagnosis;
    digest->verdict = cause_name(diagnosis->verdict);
    digest->is_unexplained = diagnosis->is_unexplained;
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        DigestFinding kept = {.kind = cause_name(finding->cause), .bytes = finding->bytes};
        if (finding->row != ROW_NONE)
            kept.place = digest_line_at(digest, profile, profile_line(profile, finding->row)->location);
        if (finding->urgency != URGENCY_MINOR)
            g_array_append_val(digest->findings, kept);
    }
}

void digest_add_holder(Digest *digest, RootKind root, const char *name, const char *field,
                       const char *function, uint64_t retained_bytes)
{
    g_autofree char *of_root = holder_root_wording(root, name);
    g_autofree char *words = g_strdup_printf("%s%s%s, from %s", of_root, field ? "." : "", field ?: "",
                                             function ?: "(unknown stack)");
    g_array_append_val(digest->holders, ((DigestHolder){digest_keep(digest, words), retained_bytes}));
}

static void add_holders(Digest *digest, const Profile *profile)
{
    digest->has_scan = true;
    for (Figure figure = FIGURE_LOST; figure <= FIGURE_DUPLICATE; figure++)
        digest->totals[figure] = waste_bytes(&profile->waste, figure);
    g_autoptr(GArray) holders = holder_tree_list(profile->holders);
    for (guint i = 0; i < holders->len; i++) {
        const Holder *holder = &g_array_index(holders, Holder, i);
        const Location *first = holder->path[0].location;
        digest_add_holder(digest, holder->root, holder->name, holder->path[0].name,
                          first ? first->short_function : NULL, holder->retained_bytes);
    }
}

void digest_add_process(Digest *digest, const ProfileProcess *process, bool is_largest)
{
    g_autofree char *program = program_stable_name(process->executable);
    g_ptr_array_add(digest->programs, digest_keep(digest, program));
    if (is_largest) {
        digest->command = digest_keep(digest, process->command);
        digest->allocator = digest_keep(digest, process->allocator);
        digest->executable = digest_keep(digest, process->executable);
        digest->exit_status = process->end == LOG_END_EXIT ? process->end_code : 0;
        digest->is_at_exit = process_fate(process) != FATE_OPEN;
    }
    if (process->is_running)
        digest->ending = "was still running";
    else if (is_largest && process_fate(process) == FATE_KILLED)
        digest->ending = "was killed or crashed";
}

void digest_cut_by_range(Digest *digest)
{
    digest->ending = NULL;
    digest->is_at_exit = false;
}

static const char *keep_process(const Digest *digest, const Profile *profile, const ProfileProcess *process)
{
    g_autofree char *words =
        profile->process_count + profile->unfollowed_count > 1 ? wording_process(process) : NULL;
    return digest_keep(digest, words);
}

static void add_highs(Digest *digest, const View *view)
{
    const Profile *profile = view->profile;
    const ProfileProcess *largest = profile_largest(profile);
    bool is_peaking = view->highest_peak_bytes == view->totals.peak_bytes;
    digest->is_peak_elsewhere = profile->largest != profile->peaking;
    digest->highest_heap =
        (DigestHigh){view->highest_peak_bytes,
                     is_peaking ? keep_process(digest, profile, profile_peaking(profile)) : NULL, is_peaking};
    digest->highest_rss = (DigestHigh){largest->peak_rss_bytes, keep_process(digest, profile, largest),
                                       !digest->is_peak_elsewhere};
    for (uint32_t i = 0; !profile->has_some_processes && !profile->has_range && i < profile->unfollowed_count;
         i++) {
        const UnfollowedChild *child = &profile->unfollowed[i];
        if (child->peak_rss_bytes > digest->highest_rss.bytes)
            digest->highest_rss =
                (DigestHigh){child->peak_rss_bytes, digest_keep(digest, child->path), false};
    }
}

/* Names the processes whose figures are cut short or missing. */
static void add_absences(Digest *digest, const Profile *profile)
{
    g_autofree char *killed = profile->process_count > 1 ? wording_killed(profile) : NULL;
    if (killed)
        g_ptr_array_add(digest->warnings, digest_keep(digest, killed));
    if (!profile->unfollowed_count)
        return;
    g_autofree char *list = wording_unfollowed(profile, NAMED_CHILDREN);
    g_autofree char *sentence = g_strconcat("started but not recorded, so in no heap figure: ", list, NULL);
    g_ptr_array_add(digest->warnings, digest_keep(digest, sentence));
}

Digest *digest_of_analysis(const Analysis *analysis, const char *name)
{
    const Profile *profile = analysis->profile;
    const View *view = analysis->view;
    const ProfileProcess *largest = profile_largest(profile);
    Digest *digest = digest_new(name);
    digest->is_complete = profile->is_complete;
    digest->is_empty = !profile->totals.calls && !profile->has_range;
    digest->is_selected = view_is_filtered(view) || profile->has_range;
    digest->is_rss_lower_bound = largest->is_peak_rss_lower_bound;
    digest->has_suppressions = profile->suppression_count;
    digest->sample_interval_bytes = profile->sample_interval_bytes;
    memcpy(digest->totals, view->totals.main, sizeof view->totals.main);
    digest->totals[FIGURE_RSS] = largest->peak_rss_bytes;
    for (guint i = 0; i < profile->process_count; i++)
        digest_add_process(digest, &profile->processes[i], i == profile->largest);
    if (profile->is_cut_by_range)
        digest_cut_by_range(digest);
    for (char **option = view->selection.spelled; option && *option; option++)
        g_ptr_array_add(digest->options, digest_keep(digest, *option));
    for (guint i = 0; i < view->warning_count; i++)
        g_ptr_array_add(digest->warnings, digest_keep(digest, view->warnings[i]));
    add_highs(digest, view);
    add_absences(digest, profile);
    add_lines(digest, view);
    add_diagnosis(digest, analysis);
    if (profile->holders && !view_is_filtered(view))
        add_holders(digest, profile);
    return digest;
}

void digest_lend_definitions(const Digest *baseline, LoadOptions *options)
{
    options->has_peaks_of_largest = baseline->has_peaks_of_largest;
    options->symbols.has_first_line_rules = baseline->has_first_line_rules;
}

bool digest_line_is_nameless(const DigestLine *line)
{
    return !digest_line_has_place(line) && strstr(line->function, "+0x");
}

bool digest_line_allocates(const DigestLine *line)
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
