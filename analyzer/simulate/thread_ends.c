/*
 * A stack that goes to a new thread shows that one thread has ended, and so does a reading that counts fewer.
 * Neither tells which thread. An arena of glibc's that goes to a new thread does.
 */
#include "analyzer/simulate/thread_ends.h"

#include "analyzer/base/amounts.h"
#include "analyzer/log/log_reader.h"

enum {
    ARENA_BITS = 26,
    MAPPED_BYTES = 128 << 10, /* from here on, a block may lie in no arena */
    UNSHARED_ARENAS = 7,      /* with more, even on one core, running threads share them */
    MAX_UNSEEN_THREADS = 64,
};

#define NOT_YET UINT64_MAX

/* Some thread ended between two batches. */
typedef struct {
    uint64_t after;
    uint64_t before;
} Sign;

typedef struct {
    GArray *last_calls;  /* ThreadEnd, by thread; the batch is 0 for the main thread */
    GArray *successions; /* uint64_t, by thread: the batch in which its arena went to another; 0 before it has
                            one */
    GHashTable *arenas;  /* to the latest thread that began in each, plus one; NULL if they tell nothing */
    GArray *signs;       /* Sign, by `before` */
    GHashTable *stacks;  /* the top of each that has been used */
    uint64_t batch;
    uint64_t last_reading_batch;
    uint64_t created_count;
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
    /* A reading may have counted that end already. */
    bool is_reused = !g_hash_table_add(survey->stacks, GSIZE_TO_POINTER(stack->address + stack->size_bytes));
    if (is_reused && survey->signs->len + g_hash_table_size(survey->stacks) < survey->created_count)
        add_signs(survey, 0, 1);
}

static void note_reading(Survey *survey, const MemoryReading *reading)
{
    uint64_t known_count = survey->created_count + 1 - survey->signs->len;
    if (reading->thread_count < known_count)
        add_signs(survey, survey->last_reading_batch, known_count - reading->thread_count);
    survey->last_reading_batch = survey->batch;
}

static void note_arena(Survey *survey, const Batch *batch)
{
    uint64_t *successions = (uint64_t *)(void *)survey->successions->data;
    for (size_t i = 0; i < batch->event_count && !successions[batch->thread]; i++) {
        const Event *event = &batch->events[i];
        if (event->kind != RAW_ALLOCATE || event->address & RAW_ADDRESS_REPORTED ||
            event->size_bytes >= MAPPED_BYTES)
            continue;
        gpointer arena = GSIZE_TO_POINTER(event->address >> ARENA_BITS);
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(survey->arenas, arena));
        if (earlier && g_hash_table_size(survey->arenas) < UNSHARED_ARENAS)
            successions[earlier - 1] = survey->batch;
        g_hash_table_insert(survey->arenas, arena, GUINT_TO_POINTER(batch->thread + 1));
        successions[batch->thread] = NOT_YET;
    }
}

static bool has_left_arena(const Survey *survey, ThreadEnd last_call)
{
    uint64_t batch = g_array_index(survey->successions, uint64_t, last_call.thread);
    return batch != NOT_YET && batch > last_call.batch;
}

static void note_batch(Survey *survey, const Batch *batch, uint32_t pid)
{
    if (batch->kind == BATCH_THREAD) {
        ThreadEnd last = {batch->tid == pid ? 0 : survey->batch, batch->thread};
        g_array_append_val(survey->last_calls, last);
        g_array_set_size(survey->successions, survey->last_calls->len);
    } else if (batch->kind == BATCH_EVENTS) {
        ThreadEnd *last = &g_array_index(survey->last_calls, ThreadEnd, batch->thread);
        last->batch = last->batch ? survey->batch : 0;
        if (last->batch && survey->arenas)
            note_arena(survey, batch);
    } else if (batch->kind == BATCH_MAPPING && batch->mapping.kind == MAPPING_THREAD_STACK) {
        note_stack(survey, &batch->mapping);
    } else if (batch->kind == BATCH_READING && batch->reading.thread_count) {
        note_reading(survey, &batch->reading);
    }
}

/* Each sign goes to the thread that fell silent last: one that has long been silent is more likely idle. */
static GArray *match_signs(Survey *survey)
{
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_autoptr(GArray) silent = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_array_sort(survey->last_calls, uint64_compare);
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
        if (!has_left_arena(survey, end))
            end.batch = MAX(end.batch, sign->after);
        g_array_append_val(ends, end);
    }
    /* The rest idle on, which promises no release that may not come, unless we missed their starts too. */
    bool are_unseen = thread_count > survey->created_count + MAX_UNSEEN_THREADS;
    for (guint i = 0; i < silent->len; i++)
        if (are_unseen || has_left_arena(survey, g_array_index(silent, ThreadEnd, i)))
            g_array_append_val(ends, g_array_index(silent, ThreadEnd, i));
    g_array_sort(ends, uint64_compare);
    return ends;
}

GArray *thread_ends_infer(LogFile *file, uint32_t process)
{
    g_autoptr(StackTable) call_stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, process, call_stacks);
    g_autoptr(GArray) last_calls = g_array_new(FALSE, FALSE, sizeof(ThreadEnd));
    g_autoptr(GArray) signs = g_array_new(FALSE, FALSE, sizeof(Sign));
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) successions = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    const LogInfo *log = log_file_info(file);
    bool has_usual_arenas = g_str_equal(log->allocator, "glibc") && !log->linked->len &&
                            !(log->allocator_settings && *log->allocator_settings);
    g_autoptr(GHashTable) arenas = has_usual_arenas ? g_hash_table_new(NULL, NULL) : NULL;
    Survey survey = {.last_calls = last_calls,
                     .successions = successions,
                     .arenas = arenas,
                     .signs = signs,
                     .stacks = stacks};
    uint32_t pid = g_array_index(log->processes, LogProcess, process).pid;
    for (Batch batch; log_reader_next(reader, &batch);) {
        survey.batch++;
        note_batch(&survey, &batch, pid);
    }
    return match_signs(&survey);
}
