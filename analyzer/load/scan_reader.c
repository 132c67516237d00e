/* Finds the last scan before teardown, and turns summaries into trees and wastes. */
#include "analyzer/load/scan_reader.h"

#include "analyzer/base/thresholds.h"
#include "analyzer/log/heap_scans.h"

enum { MARK_WORDS = 1024 };

/* Each may be NULL, and several may be the same. */
typedef struct {
    const HeapScan *steady;
    const HeapScan *earlier;
    const HeapScan *peak;
    const HeapScan *running;
    const HeapScan *last;
} Choice;

typedef struct {
    const Pass *pass;
    GHashTable *sites; /* a fingerprint to its Site, or to NULL */
} Reader;

static uint64_t held_bytes(const HeapScan *scan)
{
    return amount_less(scan->said.live_bytes, scan->said.lost_bytes + scan->said.unsure_bytes);
}

/*
 * Next to no calls follow a teardown, so it lies after the last scan that many calls follow. Of that and the
 * later ones, the last is taken that finds about as much held as any. That also passes over an exit at which
 * main has returned and left its blocks behind. A scan that leaves much in doubt may have run into the
 * teardown.
 */
static const HeapScan *find_steady(const HeapScan *const *scans, guint count, uint64_t calls)
{
    guint first = count - 1;
    while (first && (scans[first]->said.calls > amount_scaled(calls, 1 - DRIFT_SHARE) ||
                     scans[first]->said.unsure_bytes > amount_scaled(held_bytes(scans[first]), LEVEL_BAND)))
        first--;
    uint64_t most_bytes = 0;
    for (guint i = first; i < count; i++)
        most_bytes = MAX(most_bytes, held_bytes(scans[i]));
    while (held_bytes(scans[count - 1]) < amount_scaled(most_bytes, 1 - LEVEL_BAND))
        count--;
    return scans[count - 1];
}

static Choice choose(const Pass *pass, const LogProcess *process, const GPtrArray *done)
{
    const HeapScan *const *scans = (const HeapScan *const *)done->pdata;
    Choice choice = {.last = scans[done->len - 1], .peak = scans[0]};
    uint64_t calls = 0;
    for (uint32_t thread = 0; thread < heap_thread_count(pass->heap); thread++)
        calls += heap_thread_calls(pass->heap, thread).blocks;
    choice.steady = find_steady(scans, done->len, MAX(calls, choice.last->said.calls));
    uint64_t earlier_ns = choice.steady->time_ns -
                          amount_scaled(amount_less(choice.steady->time_ns, process->start_ns), LEAST_REST);
    for (guint i = 0; i < done->len; i++) {
        choice.peak = held_bytes(scans[i]) >= held_bytes(choice.peak) ? scans[i] : choice.peak;
        choice.earlier = scans[i]->time_ns < earlier_ns ? scans[i] : choice.earlier;
        choice.running = scans[i]->said.is_at_exit ? choice.running : scans[i];
    }
    return choice;
}

static void want_stacks(const Reader *reader, const HeapScan *scan)
{
    for (uint32_t i = 0; scan && i < scan->said.step_count; i++)
        g_hash_table_insert(reader->sites, GSIZE_TO_POINTER(scan->steps[i].stack), NULL);
    for (uint32_t i = 0; scan && i < scan->said.waste_count; i++)
        g_hash_table_insert(reader->sites, GSIZE_TO_POINTER(scan->wastes[i].stack), NULL);
    for (uint32_t i = 0; scan && i < scan->said.loss_count; i++) {
        g_hash_table_insert(reader->sites, GSIZE_TO_POINTER(scan->losses[i].stack), NULL);
        g_hash_table_insert(reader->sites, GSIZE_TO_POINTER(scan->losses[i].head_stack), NULL);
    }
}

static void find_sites(const Reader *reader, const HeapScan *const *scans, size_t count)
{
    for (size_t i = 0; i < count; i++)
        want_stacks(reader, scans[i]);
    const Heap *heap = reader->pass->heap;
    const PassContext *context = reader->pass->context;
    /* Few of a million stacks are wanted, and a bit for each wanted one turns most of the others away. */
    uint64_t marks[MARK_WORDS] = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reader->sites);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);)
        marks[GPOINTER_TO_SIZE(key) / 64 % MARK_WORDS] |= (uint64_t)1 << GPOINTER_TO_SIZE(key) % 64;
    for (uint32_t i = 0; g_hash_table_size(reader->sites) && i < heap->sites->len; i++) {
        uint64_t key = stack_fingerprint(context->stacks, heap_site(heap, i)->stack, context->fingerprints);
        if (marks[key / 64 % MARK_WORDS] >> key % 64 & 1 &&
            g_hash_table_contains(reader->sites, GSIZE_TO_POINTER(key)))
            g_hash_table_insert(reader->sites, GSIZE_TO_POINTER(key), heap_site(heap, i));
    }
}

/* Has only the stack and its row. */
static StackWaste identify(const Reader *reader, uint64_t fingerprint)
{
    const Site *site = g_hash_table_lookup(reader->sites, GSIZE_TO_POINTER(fingerprint));
    return (StackWaste){site ? site->stack : STACK_UNKNOWN, .row = site ? site->line->row : ROW_NONE};
}

static uint32_t add_step(const Reader *reader, HolderTree *tree, const HeapScan *scan, const ScanStep *step,
                         uint32_t parent)
{
    const PassContext *context = reader->pass->context;
    const char *name = heap_scan_name(scan, step->name);
    StackWaste origin = parent == HOLDER_STEP_NONE ? (StackWaste){0} : identify(reader, step->stack);
    uint32_t number = holder_tree_add(
        tree, (HolderStep){parent, (RootKind)step->root,
                           name ? g_string_chunk_insert_const(context->strings, name) : NULL, origin.row,
                           context->lines.locations->pdata[origin.row], step->retained_bytes,
                           step->retained_blocks, step->closes_cycle && parent != HOLDER_STEP_NONE});
    if (parent != HOLDER_STEP_NONE)
        g_array_append_val(tree->shares, ((HolderShare){number, origin.stack, step->own_bytes}));
    return number;
}

/* Whether a running scan found the heads of such a step held, so that only the exit left them behind. */
static bool was_held(const HolderTree *tree, guint held_count, StackId stack, uint64_t own_bytes)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < held_count; i++)
        if (g_array_index(tree->shares, HolderShare, i).stack == stack)
            bytes += g_array_index(tree->shares, HolderShare, i).bytes;
    return bytes > own_bytes / 2;
}

static bool has_loss(const HeapScan *scan, uint64_t head_stack)
{
    for (uint32_t i = 0; i < scan->said.loss_count; i++)
        if (scan->losses[i].head_stack == head_stack)
            return true;
    return false;
}

/* Adds the roots that are lost, or else the others. `steady` is the scan that the others have come from. */
static void add_roots(const Reader *reader, HolderTree *tree, const HeapScan *scan, bool is_lost,
                      const HeapScan *steady)
{
    g_autofree uint32_t *numbers = g_new(uint32_t, scan->said.step_count);
    guint held_count = tree->shares->len;
    for (uint32_t i = 0; i < scan->said.step_count; i++) {
        const ScanStep *step = &scan->steps[i];
        bool is_root = step->parent == SCAN_NO_PARENT;
        uint32_t parent = is_root ? HOLDER_STEP_NONE : numbers[step->parent];
        numbers[i] = HOLDER_STEP_NONE;
        if (is_root ? root_is_lost((RootKind)step->root) != is_lost : parent == HOLDER_STEP_NONE)
            continue;
        if (scan == steady || is_root || scan->steps[step->parent].parent != SCAN_NO_PARENT ||
            has_loss(steady, step->stack) ||
            !was_held(tree, held_count, identify(reader, step->stack).stack, step->own_bytes)) {
            numbers[i] = add_step(reader, tree, scan, step, parent);
            continue;
        }
        HolderStep *root = &g_array_index(tree->steps, HolderStep, parent);
        root->retained_bytes = amount_less(root->retained_bytes, step->retained_bytes);
        root->retained_blocks = amount_less(root->retained_blocks, step->retained_blocks);
    }
}

static HolderTree *read_tree(const Reader *reader, const HeapScan *of_held, const HeapScan *of_lost)
{
    if (!of_held)
        return NULL;
    HolderTree *tree = holder_tree_new();
    add_roots(reader, tree, of_held, false, of_held);
    add_roots(reader, tree, of_lost, true, of_held);
    return tree;
}

static GArray *read_wastes(const Reader *reader, const HeapScan *of_unused, const HeapScan *of_lost)
{
    GArray *wastes = g_array_new(FALSE, FALSE, sizeof(StackWaste));
    for (uint32_t i = 0; of_unused && i < of_unused->said.waste_count; i++) {
        const ScanWaste *said = &of_unused->wastes[i];
        StackWaste waste = identify(reader, said->stack);
        waste.amounts.unused_bytes = said->unused_bytes;
        waste.amounts.duplicate_bytes = said->duplicate_bytes;
        waste.container = (ContainerKind)said->container;
        g_array_append_val(wastes, waste);
    }
    for (uint32_t i = 0; of_lost && i < of_lost->said.loss_count; i++) {
        const ScanLoss *said = &of_lost->losses[i];
        StackWaste waste = identify(reader, said->stack);
        waste.head_stack = identify(reader, said->head_stack).stack;
        waste.amounts.lost_bytes = said->bytes;
        waste.amounts.lost_blocks = said->blocks;
        waste.lost_births = said->births;
        g_array_append_val(wastes, waste);
    }
    return wastes;
}

typedef struct {
    LateScans late;
    const Pass *pass;
    const HeapScan *scans[LATE_SCAN_COUNT];
} LateChoice;

static void read_late(const LateScans *late, HolderTree *trees[LATE_SCAN_COUNT])
{
    const LateChoice *choice = (const LateChoice *)late;
    g_autoptr(GHashTable) sites = g_hash_table_new(hash_packed_key, NULL);
    Reader reader = {choice->pass, sites};
    find_sites(&reader, choice->scans, LATE_SCAN_COUNT);
    for (size_t i = 0; i < LATE_SCAN_COUNT; i++)
        trees[i] = read_tree(&reader, choice->scans[i], choice->scans[i]);
}

static LateScans *choose_late(const Pass *pass, const Choice *choice)
{
    const HeapScan *known = pass->heap->sample_interval_bytes ? choice->peak : choice->steady;
    LateChoice late = {{read_late},
                       pass,
                       {choice->running != known ? choice->running : NULL,
                        choice->last != known && choice->last->said.is_at_exit ? choice->last : NULL}};
    return g_memdup2(&late, sizeof late);
}

ProcessScans scan_reader_read(const Pass *pass, const LogProcess *process)
{
    ProcessScans scans = {0};
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint i = 0; process->scans && i < process->scans->len; i++) {
        HeapScan *scan = process->scans->pdata[i];
        uint64_t time_ns = pass->offset_ns + scan->time_ns;
        if (scan->said.awake_ms)
            scans.awake_until_ns =
                pass->offset_ns + process->start_ns + (uint64_t)(scan->said.awake_ms * 1e6 / BUSY_SHARE);
        if (time_ns < pass->start_ns || (pass->stage == PASS_AFTER_RANGE && time_ns >= pass->time_ns))
            continue;
        scans.failure = (ScanOutcome)MIN(scan->said.outcome, SCAN_TOO_SLOW);
        if (!scans.failure)
            g_ptr_array_add(done, scan);
    }
    if (!done->len)
        return scans;
    Choice choice = choose(pass, process, done);
    g_autoptr(GHashTable) sites = g_hash_table_new(hash_packed_key, NULL);
    Reader reader = {pass, sites};
    const HeapScan *chosen[] = {choice.steady, choice.earlier, choice.peak, choice.running, choice.last};
    find_sites(&reader, chosen, G_N_ELEMENTS(chosen));
    scans.late = choose_late(pass, &choice);
    /* Paths through blocks that were not sampled are missing, so the tree serves only the findings. */
    if (pass->heap->sample_interval_bytes) {
        scans.peak_holders = read_tree(&reader, choice.peak, choice.peak);
        return scans;
    }
    scans.holders = read_tree(&reader, choice.steady, choice.last);
    scans.time_ns = pass->offset_ns + choice.steady->time_ns;
    scans.has_exit_scan = choice.last->said.is_at_exit;
    scans.wastes = read_wastes(&reader, choice.steady, choice.last);
    scans.earlier_wastes = read_wastes(&reader, choice.earlier, choice.running);
    scans.earlier_holders = read_tree(&reader, choice.earlier, choice.earlier);
    scans.peak_holders = choice.peak != choice.steady ? read_tree(&reader, choice.peak, choice.peak) : NULL;
    return scans;
}
