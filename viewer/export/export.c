/* Finds how many nodes fit by writing to a counter, and then writes that many. */
#include "viewer/export/export.h"

#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/wording.h"
#include "viewer/export/labels.h"
#include "viewer/export/retained.h"
#include "viewer/export/sink.h"

#define INCOMPLETE_SENTENCE "INCOMPLETE: events are missing from the log. "

enum { FIRST_NODES = 8192, MOST_GROWTH = 32, MOST_GROWING_ATTEMPTS = 6, MOST_COMMAND_CHARACTERS = 200 };

/* An attempt aims a little below the limit, and is good enough if it comes near. */
static const double AIMED_SHARE = 0.95;
static const double ENOUGH_SHARE = 0.75;

const ExportFormat *const export_formats[] = {
    &dhat_format,  &firefox_format,    &folded_format, &massif_format,
    &pprof_format, &speedscope_format, &svg_format,    NULL};

static void describe_scope(GString *text, const View *view)
{
    const Profile *profile = view->profile;
    if (!profile->is_complete)
        g_string_append(text, INCOMPLETE_SENTENCE);
    wording_scope(view, text);
    if (profile->suppression_count)
        g_string_append(text, "Suppressed blocks do not count as live at the end. ");
    if (profile->process_count > 1)
        g_string_append_printf(text, "Sums are over %s processes; the peak is that of process %u. ",
                               label_count(profile->process_count).text, profile_peaking(profile)->pid);
}

static char *describe_caveats(const Export *export)
{
    const Tips *tips = &export->tips;
    const View *view = export->view;
    const Profile *profile = view->profile;
    Figure figure = export->figure;
    g_autofree char *title = g_ascii_strdown(profile_figure_words(profile, figure)->title, -1);
    uint64_t whole = view->totals.main[figure];
    GString *text = g_string_new(NULL);
    describe_scope(text, view);
    if (!whole)
        g_string_append_printf(text, "There are no %s. ", title);
    if (tips->merged_stack_count)
        g_string_append_printf(
            text,
            "To fit in %s, %s of %s stacks, with %s of the %s, are merged; totals and each "
            "own line's figures are unchanged, but a caller's may be low.",
            label_bytes(export->options->max_bytes).text, label_count(tips->merged_stack_count).text,
            label_count(tips->stack_count).text, label_share(tips->merged.main[figure], whole).text, title);
    return g_strchomp(g_string_free(text, FALSE));
}

static char *describe_scans(const Export *export)
{
    const Tips *tips = &export->tips;
    const Profile *profile = export->profile;
    GString *text = g_string_new(profile->is_complete ? "" : INCOMPLETE_SENTENCE);
    uint32_t scanned_count = 0;
    for (uint32_t i = 0; i < profile->process_count; i++)
        scanned_count += profile->processes[i].scans.holders != NULL;
    if (profile->process_count > 1)
        g_string_append_printf(text, "Sums are over the last scans of %s of %s processes. ",
                               label_count(scanned_count).text, label_count(profile->process_count).text);
    else
        g_string_append_printf(text, "By the scan at %s. ",
                               label_duration(profile_lead(profile)->scans.time_ns).text);
    if (tips->merged_stack_count)
        g_string_append_printf(
            text, "To fit in %s, the smallest %s of %s steps count only in those above them.",
            label_bytes(export->options->max_bytes).text, label_count(tips->merged_stack_count).text,
            label_count(tips->stack_count).text);
    return g_strchomp(g_string_free(text, FALSE));
}

/* `attempt` comes with only what all attempts share. */
static Export attempt_run(Export attempt, size_t most_nodes)
{
    attempt.most_nodes = most_nodes;
    attempt.tree = call_tree_new(attempt.view, attempt.options->style, attempt.weights);
    if (attempt.is_retained) {
        attempt.tips = retained_grow(attempt.tree, most_nodes);
        attempt.caveats = describe_scans(&attempt);
    } else {
        call_tree_grow(attempt.tree, most_nodes);
        attempt.tips = tips_make(attempt.tree);
        attempt.caveats = describe_caveats(&attempt);
    }
    attempt.stream = sink_counting(&attempt.size_bytes);
    attempt.options->format->write(&attempt);
    fclose(attempt.stream);
    return attempt;
}

static void attempt_clear(Export *attempt)
{
    g_clear_pointer(&attempt->tree, call_tree_free);
    tips_clear(&attempt->tips);
    g_clear_pointer(&attempt->caveats, g_free);
}

static size_t scale_to_limit(const Export *attempt)
{
    double ratio = AIMED_SHARE * (double)attempt->options->max_bytes / (double)MAX(attempt->size_bytes, 1);
    return (size_t)((double)MIN(attempt->most_nodes, attempt->tree->nodes->len) * MIN(ratio, MOST_GROWTH));
}

/* Returns an attempt that fits, or else the smallest there can be. */
static Export shrink_to_fit(const Export *job)
{
    Export attempt = attempt_run(*job, FIRST_NODES);
    while (attempt.size_bytes > job->options->max_bytes && attempt.most_nodes) {
        size_t most_nodes = MIN(scale_to_limit(&attempt), attempt.most_nodes / 2);
        attempt_clear(&attempt);
        attempt = attempt_run(*job, most_nodes);
    }
    return attempt;
}

static void grow_to_limit(const Export *job, Export *best)
{
    uint64_t max_bytes = job->options->max_bytes;
    size_t too_many = SIZE_MAX;
    size_t most_nodes = scale_to_limit(best);
    for (int i = 0; i < MOST_GROWING_ATTEMPTS; i++) {
        if (!best->tips.merged_stack_count || (double)best->size_bytes > ENOUGH_SHARE * (double)max_bytes)
            return;
        if (most_nodes <= best->most_nodes || most_nodes >= too_many)
            most_nodes = best->most_nodes + MIN(too_many - best->most_nodes, 2 * best->most_nodes + 2) / 2;
        Export attempt = attempt_run(*job, most_nodes);
        most_nodes = scale_to_limit(&attempt);
        if (attempt.size_bytes <= max_bytes) {
            attempt_clear(best);
            *best = attempt;
        } else {
            too_many = attempt.most_nodes;
            attempt_clear(&attempt);
        }
    }
}

static char *describe_command(const ProfileProcess *lead, bool with_arguments)
{
    g_autofree char *command = labels_plain_text(with_arguments ? lead->command : lead->name);
    if (g_utf8_strlen(command, -1) <= MOST_COMMAND_CHARACTERS)
        return g_steal_pointer(&command);
    *g_utf8_offset_to_pointer(command, MOST_COMMAND_CHARACTERS) = '\0';
    return g_strconcat(command, "...", NULL);
}

/* A stack weighs its shares of the figures. */
static double *weigh_stacks(const View *view, FigureSet figures)
{
    double *weights = g_new0(double, view->stack_count + 1);
    for (uint32_t i = 0; i < view->stack_count; i++)
        for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
            if (figures & FIGURE_BIT(figure))
                weights[i] += amount_share(view->stacks[i].figures.main[figure], view->totals.main[figure]);
    return weights;
}

char *export_write(FILE *stream, const View *view, const ExportOptions *options, GError **error)
{
    bool is_retained = options->figure == FIGURE_RETAINED;
    if (is_retained && !view->profile->holders) {
        g_autofree char *reason = wording_missing_scan(view->profile, profile_lead(view->profile));
        return FAIL_NULL(error, BAD_INPUT, "retained bytes are unknown: %s", reason);
    }
    g_autofree double *weights = weigh_stacks(view, options->format->held | FIGURE_BIT(options->figure));
    g_autofree char *command = describe_command(profile_lead(view->profile), !options->served_unix_ns);
    Export job = {view->profile, view,    options,           is_retained ? RETAINED_AS : options->figure,
                  is_retained,   command, .weights = weights};
    Export attempt = shrink_to_fit(&job);
    if (attempt.size_bytes > options->max_bytes) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "the export needs %s even with each line's stacks merged, and the limit is %s; raise "
                    "--max-size, or keep less with --filter or --focus",
                    label_bytes(attempt.size_bytes).text, label_bytes(options->max_bytes).text);
        attempt_clear(&attempt);
        return NULL;
    }
    grow_to_limit(&job, &attempt);
    attempt.stream = options->is_gzipped ? sink_gzip(stream) : stream;
    options->format->write(&attempt);
    if (options->is_gzipped)
        fclose(attempt.stream);
    char *caveats = g_steal_pointer(&attempt.caveats);
    attempt_clear(&attempt);
    return caveats;
}
