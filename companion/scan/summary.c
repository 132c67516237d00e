/* Finds the holders, keeps the heaviest, and names their roots and fields. */
#include "companion/scan/summary.h"

#include "analyzer/heap/heap.h"
#include "analyzer/log/heap_scans.h"
#include "companion/scan/losses.h"
#include "companion/scan/roots.h"

#include <string.h>

enum {
    BYTES_PER_LEAST_STEP = 8192,
    MOST_LOSSES = 2048,
    MOST_LOSSES_AT_EXIT = 32768,
    /* Debug information is read only for a root that holds so much. */
    LEAST_NAMED_BYTES = 4 << 10,
    LEAST_TYPED_BYTES = 64 << 10,
    MOST_NAME_BYTES = 256,
    MOST_UNPAUSED_EDGES = 1 << 18,
};

typedef struct {
    const Snapshot *snapshot;
    FollowerContext *shared;
    const GArray *roots;
    const GArray *steps;
    ScanPayload said;
    GByteArray *tables;
    GString *names;
} Summary;

static const Step *step_at(const Summary *summary, uint32_t number)
{
    return &g_array_index(summary->steps, Step, number);
}

static uint64_t fingerprint_of(const Summary *summary, uint64_t site)
{
    return stack_fingerprint(summary->shared->stacks, summary->snapshot->sites.stacks[site],
                             summary->shared->fingerprints);
}

static uint32_t add_name(Summary *summary, const char *name)
{
    if (!name)
        return 0;
    uint32_t offset = (uint32_t)summary->names->len;
    g_string_append_c(g_string_append_len(summary->names, name, (gssize)strnlen(name, MOST_NAME_BYTES)),
                      '\0');
    return offset;
}

/* A step's share of all that is held, or all that is lost. One that closes a cycle counts as its head. */
static double *weigh_steps(const Summary *summary)
{
    guint count = summary->steps->len;
    double *weights = g_new0(double, count);
    g_autofree uint32_t *firsts = g_new0(uint32_t, count);
    for (guint i = 0; i < count; i++) {
        const Step *step = step_at(summary, i);
        bool is_top = step->parent == STEP_NONE;
        firsts[i] = is_top || step_at(summary, step->parent)->parent == STEP_NONE ? i : firsts[step->parent];
        HeadKind head = is_top ? step->head : step_at(summary, step_at(summary, firsts[i])->parent)->head;
        uint64_t bytes = step_at(summary, step->closes_cycle ? firsts[i] : i)->retained_bytes;
        if (head != HEAD_UNSURE)
            weights[i] = amount_share(bytes, head ? summary->said.lost_bytes : summary->said.live_bytes);
    }
    for (guint i = count; i-- > 0;)
        if (step_at(summary, i)->parent != STEP_NONE)
            weights[step_at(summary, i)->parent] = MAX(weights[step_at(summary, i)->parent], weights[i]);
    return weights;
}

static int compare_weights(const void *first, const void *second)
{
    return COMPARE(*(const double *)second, *(const double *)first);
}

static double least_weight(const double *weights, guint count)
{
    g_autofree double *sorted = g_memdup2(weights, count * sizeof *weights);
    qsort(sorted, count, sizeof *sorted, compare_weights);
    return MAX(count > SCAN_MOST_STEPS ? sorted[SCAN_MOST_STEPS] : 0, 1.0 / BYTES_PER_LEAST_STEP);
}

static char *name_one_root(const Summary *summary, const Step *top, uint32_t which)
{
    const Root *root = &g_array_index(summary->roots, Root, top->roots[which]);
    const char *name =
        top->retained_bytes >= LEAST_NAMED_BYTES ? root_name(root, summary->shared->symbolizer) : root->name;
    if (name || root->kind != ROOT_STATIC)
        return g_strdup(name);
    g_autofree char *file =
        g_path_get_basename(stack_table_module(summary->shared->stacks, root->module)->path);
    return g_strdup_printf("data of %s", file);
}

static char *name_top(const Summary *summary, const Step *top)
{
    g_autofree char *first = top->root_count ? name_one_root(summary, top, 0) : NULL;
    g_autofree char *second = top->root_count > 1 ? name_one_root(summary, top, 1) : NULL;
    if (first && top->root_count > STEP_NAMED_ROOTS && top->roots[0] == top->roots[1])
        return g_strdup_printf("%s and others", first);
    if (first && second && !g_str_equal(first, second))
        return g_strdup_printf(top->root_count > 2 ? "%s, %s and others" : "%s and %s", first, second);
    return g_strdup(first ?: second);
}

static const DataType *type_of_top(const Summary *summary, const Step *top)
{
    const Root *root = top->root_count == 1 ? &g_array_index(summary->roots, Root, top->roots[0]) : NULL;
    return root && root->name && root->module && top->retained_bytes >= LEAST_TYPED_BYTES
               ? module_image_variable_type(summary->shared->symbolizer, root->module, WINDOW_PAGE_BYTES,
                                            root->offset, root->kind == ROOT_THREAD_LOCAL)
               : NULL;
}

/* A step that several fields lead to has none. */
static char *name_field(const Step *step, const DataType *parent, const DataType **type)
{
    if (!parent || step->first_offset > step->last_offset)
        return NULL;
    const DataType *last_type = NULL;
    g_autofree char *first = data_type_field(parent, step->first_offset, type);
    g_autofree char *last = data_type_field(parent, step->last_offset, &last_type);
    *type = *type == last_type ? *type : NULL;
    return g_strcmp0(first, last) == 0 ? g_steal_pointer(&first) : NULL;
}

static RootKind kind_of_top(const Summary *summary, const Step *top)
{
    if (top->head)
        return top->head == HEAD_CYCLE ? ROOT_CYCLE : ROOT_LOST;
    return g_array_index(summary->roots, Root, top->roots[0]).kind;
}

static void add_steps(Summary *summary)
{
    guint count = summary->steps->len;
    g_autofree double *weights = weigh_steps(summary);
    g_autofree uint32_t *numbers = g_new(uint32_t, count);
    g_autofree const DataType **types = g_new0(const DataType *, count);
    double least = least_weight(weights, count);
    for (guint i = 0; i < count; i++) {
        const Step *step = step_at(summary, i);
        bool is_top = step->parent == STEP_NONE;
        if (weights[i] <= least)
            continue;
        types[i] = is_top ? type_of_top(summary, step) : NULL;
        g_autofree char *name =
            is_top ? name_top(summary, step) : name_field(step, types[step->parent], &types[i]);
        ScanStep written = {.parent = is_top ? SCAN_NO_PARENT : numbers[step->parent],
                            .name = add_name(summary, name),
                            .root = is_top ? kind_of_top(summary, step) : 0,
                            .closes_cycle = step->closes_cycle,
                            .stack = is_top ? 0 : fingerprint_of(summary, step->site),
                            .own_bytes = step->own_bytes,
                            .retained_bytes = step->retained_bytes,
                            .retained_blocks = step->retained_blocks};
        g_byte_array_append(summary->tables, (const uint8_t *)&written, sizeof written);
        numbers[i] = summary->said.step_count++;
    }
}

/* The last entry takes in all that did not fit, with no stack. */
static void add_losses(Summary *summary, const Losses *losses)
{
    g_autoptr(GArray) list = losses_list(losses);
    guint kept_count = MIN(list->len, summary->said.is_at_exit ? MOST_LOSSES_AT_EXIT : MOST_LOSSES);
    ScanLoss rest = {0};
    for (guint i = 0; i < list->len; i++) {
        ScanLoss *loss = &g_array_index(list, ScanLoss, i);
        loss->stack = fingerprint_of(summary, loss->stack);
        loss->head_stack = fingerprint_of(summary, loss->head_stack);
        rest.bytes += i < kept_count ? 0 : loss->bytes;
        rest.blocks += i < kept_count ? 0 : loss->blocks;
    }
    g_array_append_vals(g_array_set_size(list, kept_count), &rest, rest.blocks != 0);
    g_byte_array_append(summary->tables, (const uint8_t *)list->data, list->len * (guint)sizeof rest);
    summary->said.loss_count = list->len;
}

static void add_wastes(Summary *summary)
{
    const SiteChoice *sites = &summary->snapshot->sites;
    for (uint32_t site = 0; site < sites->count; site++) {
        const SiteWaste *waste = &sites->wastes[site];
        if (!waste->spare_bytes && !waste->blank_bytes && !waste->duplicate_bytes)
            continue;
        ScanWaste written = {
            fingerprint_of(summary, site), waste->spare_bytes + waste->blank_bytes, waste->duplicate_bytes,
            .container = waste->spare_bytes > waste->blank_bytes ? waste->container.kind : CONTAINER_NONE};
        g_byte_array_append(summary->tables, (const uint8_t *)&written, sizeof written);
        summary->said.waste_count++;
    }
}

static GArray *find_steps(Snapshot *snapshot, const GArray *roots, Losses *losses, Pause pause)
{
    if (snapshot->search.graph.edge_count + snapshot->search.graph.node_count <= MOST_UNPAUSED_EDGES)
        pause = (Pause){0};
    if (!pause_goes_on(pause))
        return NULL;
    g_autofree uint32_t *ranks = g_new(uint32_t, roots->len);
    for (guint i = 0; i < roots->len; i++)
        ranks[i] = g_array_index(roots, Root, i).rank;
    Reach reach = losses_find_reach(losses, &snapshot->search.graph, ranks);
    g_autofree uint32_t *kin = site_choice_kin(&snapshot->sites, snapshot->plan.follower->shared->symbolizer);
    StepSource source = {
        &snapshot->search.graph, snapshot->search.index, &reach, kin, losses_note, losses, pause};
    GArray *steps = pause_goes_on(pause) ? step_tree_make(&source) : NULL;
    reach_clear(&reach);
    return steps;
}

/* Lets each step stand for all the blocks that its samples do. Returns the bytes of all. */
static uint64_t weigh_samples(GArray *steps, uint64_t interval_bytes)
{
    uint64_t all_bytes = 0;
    for (guint i = 0; i < steps->len; i++)
        g_array_index(steps, Step, i).retained_bytes = g_array_index(steps, Step, i).retained_blocks = 0;
    for (guint i = steps->len; i-- > 0;) {
        Step *step = &g_array_index(steps, Step, i);
        Block typical = {.size_bytes = step->own_bytes / MAX(step->own_blocks, 1)};
        Weight weight = heap_block_weight(&(Heap){.sample_interval_bytes = interval_bytes}, &typical);
        all_bytes += step->own_bytes = step->own_blocks * weight.bytes;
        step->retained_bytes += step->own_bytes;
        step->retained_blocks += step->own_blocks * weight.blocks;
        if (step->parent != STEP_NONE) {
            g_array_index(steps, Step, step->parent).retained_bytes += step->retained_bytes;
            g_array_index(steps, Step, step->parent).retained_blocks += step->retained_blocks;
        }
    }
    return all_bytes;
}

GBytes *summary_make(Snapshot *snapshot, Pause pause)
{
    pointer_search_finish(&snapshot->search);
    g_autoptr(GArray) roots = roots_add_to_graph(snapshot);
    g_autoptr(Losses) losses = losses_new(snapshot);
    g_autoptr(GArray) steps = find_steps(snapshot, roots, losses, pause);
    if (!steps)
        return NULL;
    g_autoptr(GString) names = g_string_new_len("", 1);
    Summary summary = {snapshot,
                       snapshot->plan.follower->shared,
                       roots,
                       steps,
                       {SCAN_DONE, snapshot->plan.exit != NULL, snapshot->level.calls,
                        .live_bytes = snapshot->sites.total_bytes},
                       g_byte_array_set_size(g_byte_array_new(), sizeof(ScanPayload)),
                       names};
    summary.said.awake_ms = wakefulness_awake_ms(&snapshot->plan.follower->wakefulness);
    uint64_t interval_bytes = follower_log(snapshot->plan.follower)->summary.sample_interval_bytes;
    if (interval_bytes)
        summary.said.live_bytes = weigh_samples(steps, interval_bytes);
    for (guint i = 0; i < steps->len && step_at(&summary, i)->head; i++) {
        const Step *top = step_at(&summary, i);
        *(top->head == HEAD_UNSURE ? &summary.said.unsure_bytes : &summary.said.lost_bytes) +=
            top->retained_bytes;
    }
    add_steps(&summary);
    add_losses(&summary, losses);
    if (!interval_bytes)
        add_wastes(&summary);
    memcpy(summary.tables->data, &summary.said, sizeof summary.said);
    return g_byte_array_free_to_bytes(
        g_byte_array_append(summary.tables, (const uint8_t *)names->str, (guint)names->len));
}
