/* Makes each process's past, and thins its waypoints to its share of the room. */
#include "analyzer/fold/fold.h"

#include "analyzer/fold/past_facts.h"
#include "analyzer/fold/past_maker.h"
#include "analyzer/fold/waypoints.h"

enum {
    LEAST_WAYPOINTS = 24, /* fewer show no trend */
    LEAST_WAYPOINTS_IF_OVER = 8,
    LIVING_WEIGHT = 16, /* in room, beside a process that is over */
};

typedef struct {
    const FoldPlan *plan;
    LogFile *file;
    CheckpointWriter *writer;
    StackTable *stacks;
    uint64_t all_weight;
} Fold;

static unsigned weight_of(const Fold *fold, uint32_t process)
{
    return checkpoint_writer_is_over(fold->writer, process) ? 1 : LIVING_WEIGHT;
}

static void fit_history(const Fold *fold, uint32_t process, const LogReader *reader, Past *past)
{
    const LogInfo *log = log_file_info(fold->file);
    bool has_older_heap = log->is_attached || g_array_index(log->processes, LogProcess, process).is_fork;
    uint64_t room_bytes = fold->plan->history_bytes / fold->all_weight * weight_of(fold, process);
    guint least_count =
        checkpoint_writer_is_over(fold->writer, process) ? LEAST_WAYPOINTS_IF_OVER : LEAST_WAYPOINTS;
    for (guint count = MIN(past->waypoints->len, MOST_WAYPOINTS);;) {
        waypoints_thin(past->waypoints, count);
        past_facts_thin(past->facts, past->waypoints, log->summary.page_bytes, has_older_heap);
        uint64_t size_bytes =
            count > least_count ? checkpoint_writer_measure(fold->writer, reader, past, room_bytes) : 0;
        if (size_bytes <= room_bytes)
            return;
        count = MAX((guint)amount_scaled(count * 7 / 8, amount_share(room_bytes, size_bytes)), least_count);
    }
}

static bool is_stopping(const Fold *fold)
{
    return fold->plan->is_stopping && g_atomic_int_get(fold->plan->is_stopping);
}

static bool fold_process(const Fold *fold, uint32_t process)
{
    g_autoptr(LogReader) reader = checkpoint_writer_read(fold->writer, process, fold->stacks);
    g_autoptr(PastMaker) maker = past_maker_new(log_file_info(fold->file), fold->stacks);
    Batch batch = {0};
    while (!is_stopping(fold) && log_reader_next(reader, &batch))
        past_maker_feed(maker, &batch);
    if (is_stopping(fold))
        return false;
    Past *past = past_maker_finish(maker);
    if (past)
        fit_history(fold, process, reader, past);
    checkpoint_writer_add(fold->writer, process, reader, past);
    return true;
}

Checkpoint *fold_log(LogFile *file, const FoldPlan *plan)
{
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(CheckpointWriter) writer = checkpoint_writer_new(file, plan->end_offset);
    Fold fold = {plan, file, writer, stacks, 0};
    guint count = log_file_info(file)->processes->len;
    for (uint32_t process = 0; process < count; process++)
        fold.all_weight += weight_of(&fold, process);
    for (uint32_t process = 0; process < count; process++)
        if (!fold_process(&fold, process))
            return NULL;
    return checkpoint_writer_finish(writer, stacks);
}
