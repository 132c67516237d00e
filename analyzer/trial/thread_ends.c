/*
 * glibc keeps the stacks of ended threads in a cache. A stack that goes to a new thread shows that one thread
 * has ended; a stack that is unmapped shows that the cache is full of them. Neither tells which thread.
 */
#include "analyzer/trial/thread_ends.h"

#include "analyzer/trial/page_runs.h"

enum { STACK_CACHE_BYTES = 40 << 20 };

/* Some thread ended between two batches. */
typedef struct {
    uint64_t after;
    uint64_t before;
} Sign;

typedef struct {
    GArray *last_calls; /* ThreadEnd, by thread; the batch is 0 for the main thread */
    GArray *signs;      /* Sign, by `before` */
    GHashTable *stacks; /* the top of each that is mapped, to its size */
    uint64_t batch;
    uint64_t last_sample_batch;
    uint64_t created_count;
    uint64_t fresh_stack_bytes;
    bool is_cache_full;
} Survey;

static void add_signs(Survey *survey, uint64_t after, uint64_t count)
{
    Sign sign = {after, survey->batch};
    while (count--)
        g_array_append_val(survey->signs, sign);
}

static void note_stack(Survey *survey, const Mapping *stack)
{
    survey->created_count++;
    if (g_hash_table_insert(survey->stacks, GSIZE_TO_POINTER(stack->address + stack->size_bytes),
                            GSIZE_TO_POINTER(stack->size_bytes)))
        survey->fresh_stack_bytes += stack->size_bytes;
    else
        add_signs(survey, 0, 1);
}

static void note_sample(Survey *survey, const MemorySample *sample)
{
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, survey->stacks);
    for (gpointer top, size; g_hash_table_iter_next(&stacks, &top, &size);) {
        uint64_t end = UINT64_MAX;
        if (page_runs_hold(sample->runs, sample->run_count, GPOINTER_TO_SIZE(top) - 1, &end))
            continue;
        uint64_t cached = STACK_CACHE_BYTES / (GPOINTER_TO_SIZE(size) + sizeof(Sign));
        add_signs(survey, survey->last_sample_batch,
                  1 + (survey->is_cache_full ? 0 : MIN(cached, survey->created_count)));
        survey->is_cache_full = true;
        g_hash_table_iter_remove(&stacks);
    }
    survey->last_sample_batch = survey->batch;
}

static void note_batch(Survey *survey, const Batch *batch, uint32_t pid)
{
    if (batch->kind == BATCH_THREAD) {
        ThreadEnd last = {batch->tid == pid ? 0 : survey->batch, batch->thread};
        g_array_append_val(survey->last_calls, last);
    } else if (batch->kind == BATCH_EVENTS) {
        ThreadEnd *last = &g_array_index(survey->last_calls, ThreadEnd, batch->thread);
        last->batch = last->batch ? survey->batch : 0;
    } else if (batch->kind == BATCH_MAPPING && batch->mapping.kind == MAPPING_THREAD_STACK) {
        note_stack(survey, &batch->mapping);
    } else if (batch->kind == BATCH_SAMPLE && batch->sample.has_pages) {
        note_sample(survey, &batch->sample);
    }
}

static int compare_ends(const void *first, const void *second)
{
    const ThreadEnd *one = first;
    const ThreadEnd *other = second;
    return (one->batch > other->batch) - (one->batch < other->batch);
}

/* Each sign goes to the thread that fell silent last: one that has long been silent is more likely idle. */
static GArray *match_signs(Survey *survey)
{
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_autoptr(GArray) silent = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_array_sort(survey->last_calls, compare_ends);
    const ThreadEnd *lasts = (const ThreadEnd *)(void *)survey->last_calls->data;
    guint next = 0;
    while (next < survey->last_calls->len && !lasts[next].batch)
        next++;
    guint thread_count = survey->last_calls->len - next;
    for (guint i = 0; i <= survey->signs->len; i++) {
        const Sign *sign = i < survey->signs->len ? &g_array_index(survey->signs, Sign, i) : NULL;
        for (; next < survey->last_calls->len && (!sign || lasts[next].batch < sign->before); next++)
            g_array_append_val(silent, lasts[next]);
        if (!sign || !silent->len)
            continue;
        ThreadEnd end = g_array_index(silent, ThreadEnd, silent->len - 1);
        g_array_set_size(silent, silent->len - 1);
        end.batch = MAX(end.batch, sign->after);
        g_array_append_val(ends, end);
    }
    /* Where an end would have left no sign, a thread is taken to end with its last call. */
    if (survey->fresh_stack_bytes < STACK_CACHE_BYTES || thread_count > survey->created_count)
        g_array_append_vals(ends, silent->data, silent->len);
    g_array_sort(ends, compare_ends);
    return ends;
}

GArray *thread_ends_infer(LogFile *file, uint32_t process)
{
    g_autoptr(StackTable) call_stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, process, call_stacks);
    g_autoptr(GArray) last_calls = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_autoptr(GArray) signs = g_array_new(FALSE, FALSE, sizeof(Sign));
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    Survey survey = {.last_calls = last_calls, .signs = signs, .stacks = stacks};
    uint32_t pid = g_array_index(log_file_info(file)->processes, LogProcess, process).pid;
    for (Batch batch; log_reader_next(reader, &batch);) {
        survey.batch++;
        note_batch(&survey, &batch, pid);
    }
    return match_signs(&survey);
}
