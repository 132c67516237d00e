/* Finds how many stacks fit by writing to a counter, and then writes that many. */
#include "viewer/export/export.h"

#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "viewer/export/labels.h"
#include "viewer/export/sink.h"

enum { FIRST_STACKS = 2048, MOST_GROWTH = 32, MOST_GROWING_TRIALS = 6, MOST_COMMAND_CHARACTERS = 200 };

/* A trial aims a little below the limit, and is good enough if it comes near. */
static const double AIMED_SHARE = 0.95;
static const double ENOUGH_SHARE = 0.75;

const ExportFormat *const export_formats[] = {
    &dhat_format,  &firefox_format,    &folded_format, &massif_format,
    &pprof_format, &speedscope_format, &svg_format,    NULL};

typedef struct {
    const Profile *profile;
    const ExportOptions *options;
    StackMerger *merger;
    const char *command;
} Job;

typedef struct {
    size_t most_stacks;
    PrunedTree *tree;
    char *caveats;
    uint64_t size_bytes;
} Trial;

static void describe_scope(GString *text, const Profile *profile)
{
    if (!profile->is_complete)
        g_string_append(text, "INCOMPLETE: events are missing from the log. ");
    if (profile->sample_interval_bytes)
        g_string_append_printf(text, "Sampled about every %s: figures are estimates. ",
                               label_bytes(profile->sample_interval_bytes).text);
    if (profile->has_range)
        g_string_append_printf(text, "From %.3f s to %.3f s. ", (double)profile->start_ns / 1e9,
                               (double)profile->end_ns / 1e9);
    if (profile->filter || profile->focus)
        g_string_append_printf(text, "The filter keeps %s of %s allocations. ",
                               label_count(profile->selected.calls).text,
                               label_count(profile->totals.calls).text);
    if (profile->suppressions->len)
        g_string_append(text, "Suppressed blocks do not count as live at the end. ");
    if (profile->processes->len > 1)
        g_string_append_printf(text, "Sums are over %s processes; the peak is that of process %u. ",
                               label_count(profile->processes->len).text, profile_lead(profile)->pid);
}

static char *describe_caveats(const Job *job, const PrunedTree *tree)
{
    const Profile *profile = job->profile;
    Figure figure = job->options->figure;
    g_autofree char *title = g_ascii_strdown(profile_figure_words(profile, figure)->title, -1);
    uint64_t whole = profile->selected.main[figure];
    GString *text = g_string_new(NULL);
    describe_scope(text, profile);
    if (!whole)
        g_string_append_printf(text, "There are no %s. ", title);
    if (tree->merged_stack_count)
        g_string_append_printf(
            text,
            "To fit in %s, %s of %s stacks, with %s of the %s, are merged; totals and each "
            "own line's figures are unchanged, but a caller's may be low.",
            label_bytes(job->options->max_bytes).text, label_count(tree->merged_stack_count).text,
            label_count(tree->stack_count).text, label_share(tree->merged.main[figure], whole).text, title);
    return g_strchomp(g_string_free(text, FALSE));
}

static void trial_write(const Job *job, const Trial *trial, FILE *stream)
{
    job->options->format->write(&(Export){stream, job->profile, trial->tree, job->options->figure,
                                          job->command, trial->caveats, trial->most_stacks,
                                          job->options->max_bytes});
}

static Trial trial_run(const Job *job, size_t most_stacks)
{
    Trial trial = {.most_stacks = most_stacks,
                   .tree = pruned_tree_new(job->profile, job->merger, job->options->style, most_stacks)};
    trial.caveats = describe_caveats(job, trial.tree);
    FILE *counter = sink_counting(&trial.size_bytes);
    trial_write(job, &trial, counter);
    fclose(counter);
    return trial;
}

static void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->tree, pruned_tree_free);
    g_clear_pointer(&trial->caveats, g_free);
}

static size_t scale_to_limit(const Job *job, const Trial *trial)
{
    double ratio = AIMED_SHARE * (double)job->options->max_bytes / (double)MAX(trial->size_bytes, 1);
    return (size_t)((double)MIN(trial->most_stacks, trial->tree->stack_count) * MIN(ratio, MOST_GROWTH));
}

/* Returns a trial that fits, or else the smallest there can be. */
static Trial shrink_to_fit(const Job *job)
{
    Trial trial = trial_run(job, FIRST_STACKS);
    while (trial.size_bytes > job->options->max_bytes && trial.most_stacks) {
        size_t most_stacks = MIN(scale_to_limit(job, &trial), trial.most_stacks / 2);
        trial_clear(&trial);
        trial = trial_run(job, most_stacks);
    }
    return trial;
}

static void grow_to_limit(const Job *job, Trial *best)
{
    uint64_t max_bytes = job->options->max_bytes;
    size_t too_many = SIZE_MAX;
    size_t most_stacks = scale_to_limit(job, best);
    for (int i = 0; i < MOST_GROWING_TRIALS; i++) {
        if (!best->tree->merged_stack_count || (double)best->size_bytes > ENOUGH_SHARE * (double)max_bytes)
            return;
        if (most_stacks <= best->most_stacks || most_stacks >= too_many)
            most_stacks =
                best->most_stacks + MIN(too_many - best->most_stacks, 2 * best->most_stacks + 2) / 2;
        Trial trial = trial_run(job, most_stacks);
        most_stacks = scale_to_limit(job, &trial);
        if (trial.size_bytes <= max_bytes) {
            trial_clear(best);
            *best = trial;
        } else {
            too_many = trial.most_stacks;
            trial_clear(&trial);
        }
    }
}

static char *describe_command(const Profile *profile)
{
    g_autofree char *command = labels_plain_text(profile_lead(profile)->command);
    if (g_utf8_strlen(command, -1) <= MOST_COMMAND_CHARACTERS)
        return g_steal_pointer(&command);
    *g_utf8_offset_to_pointer(command, MOST_COMMAND_CHARACTERS) = '\0';
    return g_strconcat(command, "...", NULL);
}

char *export_write(FILE *stream, const Profile *profile, const ExportOptions *options, GError **error)
{
    g_autoptr(StackMerger) merger =
        stack_merger_new(profile, options->format->held | FIGURE_BIT(options->figure));
    g_autofree char *command = describe_command(profile);
    Job job = {profile, options, merger, command};
    Trial trial = shrink_to_fit(&job);
    if (trial.size_bytes > options->max_bytes) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "the export needs %s even with one stack for each line, and the limit is %s; raise "
                    "--max-size, or keep less with --filter or --focus",
                    label_bytes(trial.size_bytes).text, label_bytes(options->max_bytes).text);
        trial_clear(&trial);
        return NULL;
    }
    grow_to_limit(&job, &trial);
    FILE *target = options->is_gzipped ? sink_gzip(stream) : stream;
    trial_write(&job, &trial, target);
    if (options->is_gzipped)
        fclose(target);
    pruned_tree_free(trial.tree);
    return trial.caveats;
}
