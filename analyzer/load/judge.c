/* Lends a heap's accounts to a profile of that process alone. */
#include "analyzer/load/judge.h"

enum { LISTED_STACK_SHARE = 1024 };

/* The StackTotals of the stacks that made a fair share of the calls. */
static GArray *list_busy_stacks(const Heap *heap, uint64_t calls)
{
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(StackTotal));
    for (guint i = 0; i < heap->sites->len; i++) {
        const Site *site = heap_site(heap, i);
        if (site->tally.figures.calls > calls / LISTED_STACK_SHARE)
            g_array_append_val(stacks, ((StackTotal){site->tally.figures, site->stack, site->line->row}));
    }
    return stacks;
}

void *judge_process(const Judge *judge, const Pass *pass, const ProfileProcess *process, GArray *scratch)
{
    const Heap *heap = pass->heap;
    const GPtrArray *locations = pass->context->lines.locations;
    guint known_count = scratch->len;
    Row *lines = (Row *)(void *)g_array_set_size(scratch, locations->len)->data;
    for (RowId id = known_count; id < locations->len; id++)
        lines[id] = (Row){.id = id, .location = locations->pdata[id]};
    g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(RowId), heap->lines.list->len);
    for (guint i = 0; i < heap->lines.list->len; i++) {
        const Account *account = heap->lines.list->pdata[i];
        lines[account->row].self = tally_figures(&account->tally, heap->peak_number);
        lines[account->row].details = account->details;
        g_array_append_val(rows, account->row);
    }
    g_array_sort(rows, uint32_compare);
    g_autoptr(GArray) stacks = list_busy_stacks(heap, process->calls);
    Profile alone = {
        .stack_table = pass->context->stacks,
        .symbolizer = pass->context->symbolizer,
        .has_range = !time_range_is_whole(&pass->context->range),
        .is_cut_by_range = process->is_cut_by_range,
        .is_complete = !process->is_log_cut,
        .sample_interval_bytes = heap->sample_interval_bytes,
        .start_ns = process->start_ns,
        .end_ns = process->end_ns,
        .lines = lines,
        .line_count = locations->len,
        .stacks = (const StackTotal *)(void *)stacks->data,
        .stack_count = stacks->len,
        .processes = process,
        .process_count = 1,
    };
    void *judgement = judge->judge(&alone, rows);
    /* To make it again would cost no more than this process did, and the sums may need the room. */
    if (rows->len >= scratch->len / 2) {
        g_free(g_array_steal(scratch, NULL));
        return judgement;
    }
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &lines[g_array_index(rows, RowId, i)];
        *row = (Row){.id = row->id, .location = row->location};
    }
    return judgement;
}
