/* Decides when to fold and how much, so that a log stays near its bound and a fold pays for itself. */
#include "analyzer/fold/bound.h"

#include "analyzer/base/units.h"
#include "analyzer/fold/fold.h"

#include <errno.h>

/* In eighths of the bound. While a checkpoint is written the last one still lies there. */
enum {
    EIGHTHS_AFTER_FOLD = 6,
    LEAST_KEPT_EIGHTHS = 1, /* of events, however large the checkpoint is */
    LEAST_FOLDED_EIGHTHS = 1,
    HISTORY_EIGHTHS = 1,
    MOST_CHECKPOINT_EIGHTHS = 5,
};

static uint64_t eighths(const StoreUse *use, unsigned count)
{
    return MAX(use->keep_bytes, LEAST_KEEP_BYTES) / 8 * count;
}

/* Each fold writes the checkpoint anew, so a large one waits for more events. Returns 0 if none is due. */
static uint64_t bytes_to_fold(const StoreUse *use)
{
    uint64_t unfolded_bytes = use->chunk_bytes + use->parked_bytes;
    uint64_t other_bytes = amount_less(use->used_bytes, unfolded_bytes);
    uint64_t kept_bytes =
        MAX(amount_less(eighths(use, EIGHTHS_AFTER_FOLD), other_bytes), eighths(use, LEAST_KEPT_EIGHTHS));
    uint64_t folded_bytes = amount_less(unfolded_bytes, kept_bytes);
    bool is_due = use->used_bytes >= eighths(use, 8) &&
                  folded_bytes >= MAX(eighths(use, LEAST_FOLDED_EIGHTHS), use->checkpoint_bytes / 2);
    return is_due ? folded_bytes : 0;
}

/* Returns 0 or an errno value. */
static int fold_if_due(CheckpointStore *store, const BoundPlan *plan)
{
    StoreUse use = checkpoint_store_use(store);
    uint64_t folded_bytes = bytes_to_fold(&use);
    g_autoptr(LogFile) file = folded_bytes ? log_file_open_to_fold(plan->path) : NULL;
    FoldPlan fold = {use.end_offset - use.chunk_bytes + amount_less(folded_bytes, use.parked_bytes / 2),
                     eighths(&use, HISTORY_EIGHTHS), plan->is_stopping};
    g_autoptr(Checkpoint) checkpoint = file ? fold_log(file, &fold) : NULL;
    int cause = checkpoint ? checkpoint_store_commit(store, checkpoint) : 0;
    return cause == EAGAIN ? 0 : cause;
}

static char *explain_excess(const CheckpointStore *store, const char *path)
{
    StoreUse use = checkpoint_store_use(store);
    uint64_t other_bytes = amount_less(use.used_bytes, use.chunk_bytes + use.parked_bytes);
    if (use.checkpoint_bytes <= eighths(&use, MOST_CHECKPOINT_EIGHTHS) && other_bytes <= eighths(&use, 8))
        return NULL;
    return g_strdup_printf(
        "%s outgrows --keep %s: its %s alone take %s. It goes on, and loses nothing; raise "
        "--keep, or record with --sample",
        path, label_bytes(use.keep_bytes).text,
        use.checkpoint_bytes > other_bytes / 2 ? "live blocks and their stacks" : "threads' buffers",
        label_bytes(MAX(use.checkpoint_bytes, amount_less(other_bytes, use.checkpoint_bytes))).text);
}

static char *explain_refusal(StoreOutcome outcome, const char *path)
{
    const char *cause =
        outcome == STORE_PLAIN ? "its file system does not allow that; choose a directory on a local disk"
        : outcome == STORE_UNFIT
            ? "it is nearly full, its size limit is under 32 MiB, or an earlier heapprof is writing it"
            : NULL;
    return cause ? g_strdup_printf("%s is not held to --keep, and grows on to --max-size: %s", path, cause)
                 : NULL;
}

char *bound_log(const BoundPlan *plan, bool *has_failed)
{
    StoreOutcome outcome = STORE_BUSY;
    g_autoptr(CheckpointStore) store =
        checkpoint_store_open(plan->path, plan->run_id, plan->keep_bytes, &outcome);
    *has_failed = outcome == STORE_PLAIN || outcome == STORE_UNFIT;
    if (!store)
        return explain_refusal(outcome, plan->path);
    /* One that has reached its size limit would take minutes. */
    int cause = plan->is_last_look && checkpoint_store_use(store).has_stopped ? 0 : fold_if_due(store, plan);
    *has_failed = cause;
    if (cause)
        return g_strdup_printf("%s is not held to --keep, and grows on to --max-size: cannot fold it: %s",
                               plan->path, g_strerror(cause));
    g_autofree char *excess = explain_excess(store, plan->path);
    cause = plan->is_last_look ? checkpoint_store_compact(store) : 0;
    if (cause)
        return g_strdup_printf("%s: %s; the log is whole, but stays sparse", plan->path, g_strerror(cause));
    return g_steal_pointer(&excess);
}
