/* Ranks each new process against the earlier ones, and drops what the losers no longer need. */
#include "analyzer/load/process_list.h"

#include "analyzer/base/arrays.h"

static void drop_rss_points(ProfileProcess *process)
{
    g_clear_pointer((GPtrArray **)&process->rss_points, g_ptr_array_unref);
    g_clear_pointer((GArray **)&process->phases, g_array_unref);
    g_clear_pointer((GArray **)&process->mapped_stacks, g_array_unref);
}

static void set_history(ProfileProcess *process, History *history)
{
    history_free((History *)process->history);
    process->history = history;
}

static void process_clear(void *process)
{
    drop_rss_points(process);
    set_history(process, NULL);
    process_scans_clear(&((ProfileProcess *)process)->scans);
    g_clear_pointer((GArray **)&((ProfileProcess *)process)->failed_lines, g_array_unref);
    g_free((ForkCopies *)((ProfileProcess *)process)->copies);
}

ProcessList process_list_make(const PassContext *context, LeadOptions options)
{
    return (ProcessList){context,
                         options,
                         array_of(sizeof(ProfileProcess), process_clear),
                         g_ptr_array_new_with_free_func(options.judge ? options.judge->release : NULL),
                         .judged_rows = g_array_new(FALSE, TRUE, sizeof(Row)),
                         .most_cells = context->most_cells};
}

static void *share_judgement(const void *judgement, void *unused G_GNUC_UNUSED)
{
    return g_rc_box_acquire((void *)judgement);
}

ProcessList process_list_copy(const ProcessList *list)
{
    ProcessList copy = *list;
    copy.all = array_of(sizeof(ProfileProcess), process_clear);
    for (guint i = 0; i < list->all->len; i++) {
        ProfileProcess process = *process_list_at(list, i);
        process.history = process.history ? history_coarsen(process.history, 0) : NULL;
        process.rss_points = process.rss_points ? rss_points_copy(process.rss_points) : NULL;
        process.phases = process.phases ? g_array_ref((GArray *)process.phases) : NULL;
        process.mapped_stacks = process.mapped_stacks ? g_array_ref((GArray *)process.mapped_stacks) : NULL;
        process.failed_lines = process.failed_lines ? g_array_ref((GArray *)process.failed_lines) : NULL;
        process.scans.holders = process.scans.holders ? g_rc_box_acquire(process.scans.holders) : NULL;
        process.copies = g_memdup2(process.copies, sizeof *process.copies);
        g_array_append_val(copy.all, process);
    }
    copy.judgements = g_ptr_array_copy(list->judgements, share_judgement, NULL);
    /* It holds no figures between two uses, so the two can share it. */
    g_array_ref(copy.judged_rows);
    return copy;
}

void process_list_clear(ProcessList *list)
{
    g_array_unref(list->all);
    g_ptr_array_unref(list->judgements);
    g_array_unref(list->judged_rows);
}

static int compare_sizes(const ProfileProcess *a, const ProfileProcess *b)
{
    return a->peak_rss_bytes != b->peak_rss_bytes ? COMPARE(a->peak_rss_bytes, b->peak_rss_bytes)
                                                  : COMPARE(a->peak_bytes, b->peak_bytes);
}

/* Above 0 if the first process has the better claim to lead. */
static int compare_claims(const ProcessList *list, uint32_t first, uint32_t second)
{
    const Judge *judge = list->options.judge;
    void **judgements = list->judgements->pdata;
    int order =
        judge && !list->options.is_led_by_largest ? judge->compare(judgements[first], judgements[second]) : 0;
    return order ? order : compare_sizes(process_list_at(list, first), process_list_at(list, second));
}

/* Finds what the newest process is first in. */
static void rank_newest(ProcessList *list)
{
    uint32_t index = list->all->len - 1;
    const ProfileProcess *process = process_list_at(list, index);
    if (compare_claims(list, index, list->lead) > 0)
        list->lead = index;
    if (compare_sizes(process, process_list_at(list, list->largest)) > 0)
        list->largest = index;
    if (list->options.has_peaks_of_largest)
        list->peaking = list->largest;
    else if (process->peak_bytes > process_list_at(list, list->peaking)->peak_bytes)
        list->peaking = index;
}

/*
 * Takes a process that does not lead. It keeps its points, or the runner-up with the least claim loses them.
 */
static void add_runner_up(ProcessList *list, uint32_t index)
{
    if (list->runner_up_count < MOST_RUNNERS_UP) {
        list->runners_up[list->runner_up_count++] = index;
        return;
    }
    uint32_t *least = &index;
    for (uint32_t *kept = list->runners_up; kept < list->runners_up + MOST_RUNNERS_UP; kept++)
        least = compare_claims(list, *kept, *least) < 0 ? kept : least;
    drop_rss_points(process_list_at(list, *least));
    *least = index;
}

/* Drops what a process no longer needs. */
static void demote(ProcessList *list, uint32_t index)
{
    if (index != list->lead && !list->options.keeps_runners_up)
        drop_rss_points(process_list_at(list, index));
    if (index != list->lead && index != list->peaking && list->context->cells == CELLS_NONE)
        set_history(process_list_at(list, index), NULL);
}

/* Brings all histories to the buckets of the whole run so far, and lumps tracks if need be. */
static void limit_cells(ProcessList *list)
{
    TimeAxis axis = time_axis_from(list->context->range.from.time_ns);
    axis = time_axis_fit(axis, axis.origin_ns, list->end_ns, AXIS_BUCKETS);
    double kept_share = (double)list->most_cells / 2 / (double)list->cell_count;
    list->cell_count = 0;
    for (guint i = 0; i < list->all->len; i++) {
        ProfileProcess *process = process_list_at(list, i);
        size_t most_cells = amount_scaled(process->history->cells->len, kept_share);
        set_history(process, history_coarsen(process->history, axis.shift));
        if (list->context->cells == CELLS_OF_CHANGES && process->history->cells->len > most_cells)
            set_history(process, history_lump(process->history, most_cells, NULL));
        list->cell_count += process->history->cells->len;
    }
    list->most_cells = MAX(list->most_cells, list->cell_count * 3 / 2);
}

uint32_t process_list_add(ProcessList *list, Pass *pass, ProfileProcess process)
{
    bool has_cells = list->context->cells != CELLS_NONE;
    if (has_cells && list->cell_count > list->most_cells)
        limit_cells(list);
    ForkCopies copies = rss_tracker_copies(pass->rss);
    LastFailure failure = failure_tracker_last(pass->failures);
    process.copies = copies.bytes ? g_memdup2(&copies, sizeof copies) : NULL;
    process.last_failure = failure.size_bytes ? &failure : NULL;
    process.failed_lines = failure_tracker_lines(pass->failures);
    process.rss_points = rss_tracker_result(pass->rss);
    process.phases = g_array_copy(pass->phases);
    process.mapped_stacks = mapping_tracker_stacks(pass->mappings);
    if (list->options.judge)
        g_ptr_array_add(list->judgements,
                        judge_process(list->options.judge, pass, &process, list->judged_rows));
    process.last_failure = NULL;
    uint32_t index = list->all->len;
    uint32_t rivals[] = {list->lead, list->peaking, index};
    g_array_append_val(list->all, process);
    list->end_ns = MAX(list->end_ns, process.end_ns);
    rank_newest(list);
    if (index == list->lead || index == list->peaking || has_cells) {
        set_history(process_list_at(list, index), history_tracker_result(pass->history, pass->heap));
        list->cell_count += process_list_at(list, index)->history->cells->len;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        demote(list, rivals[i]);
    if (list->options.keeps_runners_up && index)
        add_runner_up(list, index == list->lead ? rivals[0] : index);
    return index;
}

void process_list_find_largest(ProcessList *list)
{
    for (guint i = 0; i < list->all->len; i++)
        if (compare_sizes(process_list_at(list, i), process_list_at(list, list->largest)) > 0)
            list->largest = i;
}
