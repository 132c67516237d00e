/* Opens the logs, and hands their batches to the heap and the address space. */
#include "companion/scan/follower.h"

#include "analyzer/base/memory_room.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/process_facts.h"

enum {
    BATCHES_PER_PAUSE = 256,
    MOST_IDLE_LOGS = 8,
    MOST_IDLE_MODULES = 256,
    MOST_IDLE_STACKS = 1 << 18,
    FIRST_CHECKED_BLOCKS = 1 << 16,
    TABLE_BYTES_PER_BLOCK = 128, /* as it may be by the next check */
};

typedef struct FollowedLog {
    LogFile *file;
    unsigned user_count;
    bool is_replaced; /* by a later opening of the file; its last user frees it */
} FollowedLog;

static void followed_log_free(void *log)
{
    log_file_close(((FollowedLog *)log)->file);
    g_free(log);
}

static void start_symbols(FollowerContext *shared)
{
    shared->stacks = stack_table_new();
    shared->symbolizer = symbolizer_new(shared->stacks, &(SymbolOptions){.sysroot = shared->root});
    shared->fingerprints = g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

static void end_symbols(FollowerContext *shared)
{
    symbolizer_free(shared->symbolizer);
    stack_table_free(shared->stacks);
    g_array_unref(shared->fingerprints);
}

FollowerContext *follower_context_new(uint64_t run_id, const char *root, ThinChunks *thin)
{
    FollowerContext *shared = g_new(FollowerContext, 1);
    *shared =
        (FollowerContext){.logs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, followed_log_free),
                          .thin = thin,
                          .run_id = run_id,
                          .root = g_strdup(root)};
    start_symbols(shared);
    return shared;
}

void follower_context_free(FollowerContext *shared)
{
    g_hash_table_unref(shared->logs);
    end_symbols(shared);
    g_free(shared->root);
    g_free(shared);
}

static gboolean is_idle(void *path G_GNUC_UNUSED, void *log, void *unused G_GNUC_UNUSED)
{
    return !((const FollowedLog *)log)->user_count;
}

static void retire_log(FollowerContext *shared, FollowedLog *log, const char *path)
{
    void *key = NULL;
    g_hash_table_steal_extended(shared->logs, path, &key, NULL);
    g_free(key);
    log->is_replaced = true;
    if (!log->user_count)
        followed_log_free(log);
}

/* A log stays open for a while, because the next fork to exit may be in it too. */
static FollowedLog *open_log(FollowerContext *shared, const char *path)
{
    FollowedLog *log = g_hash_table_lookup(shared->logs, path);
    if (log)
        log_file_refresh(log->file);
    if (log && !log_file_is_outrun(log->file))
        return log;
    if (log)
        retire_log(shared, g_steal_pointer(&log), path);
    if (g_hash_table_size(shared->logs) >= shared->follower_count + MOST_IDLE_LOGS)
        g_hash_table_foreach_remove(shared->logs, is_idle, NULL);
    LogSummary summary;
    bool is_fit = log_file_peek(path, &summary, NULL) && summary.run_id == shared->run_id;
    FollowedLog opened = {is_fit ? log_file_open(path, NULL) : NULL, 0, false};
    if (opened.file)
        g_hash_table_insert(shared->logs, g_strdup(path), log = g_memdup2(&opened, sizeof opened));
    return log;
}

static void start_reading(Follower *follower, FollowedLog *log, uint32_t process)
{
    log->user_count++;
    follower->log = log;
    follower->process = process;
    follower->reader = log_reader_new(log->file, process, follower->shared->stacks);
    log_reader_use_thin_chunks(follower->reader, follower->shared->thin);
    follower->space = address_space_new(log_file_info(log->file)->summary.page_bytes, NULL);
    followed_heap_init(&follower->heap);
}

static void stop_reading(Follower *follower)
{
    log_reader_free(follower->reader);
    followed_heap_clear(&follower->heap);
    address_space_free(follower->space);
    if (!--follower->log->user_count && follower->log->is_replaced)
        followed_log_free(follower->log);
}

static Follower *follow(FollowerContext *shared, FollowedLog *log, uint32_t process)
{
    if (!shared->follower_count++ && (stack_table_module_count(shared->stacks) > MOST_IDLE_MODULES ||
                                      stack_table_stack_count(shared->stacks) > MOST_IDLE_STACKS)) {
        end_symbols(shared);
        start_symbols(shared);
    }
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){shared, .checked_count = FIRST_CHECKED_BLOCKS,
                           .unreached = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    start_reading(follower, log, process);
    return follower;
}

Follower *follower_new(FollowerContext *shared, const char *log_path, uint32_t own_pid)
{
    FollowedLog *log = open_log(shared, log_path);
    const LogInfo *info = log ? log_file_info(log->file) : NULL;
    for (guint i = info && !info->is_cut ? info->processes->len : 0; i-- > 0;) {
        const LogProcess *process = &g_array_index(info->processes, LogProcess, i);
        if (process->pid == own_pid && !process->is_silent)
            return follow(shared, log, i);
    }
    return NULL;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    stop_reading(follower);
    g_array_unref(follower->unreached);
    follower->shared->follower_count--;
    g_free(follower);
}

static void check_room(Follower *follower)
{
    uint64_t count = follower->heap.block_count;
    if (count < follower->checked_count)
        return;
    follower->checked_count = count * 2;
    follower->is_too_large =
        count * TABLE_BYTES_PER_BLOCK > MIN(memory_room_bytes(), memory_room_of_process_bytes()) / 2;
    if (follower->is_too_large)
        followed_heap_forget(&follower->heap);
}

/* For a bounded log that has been folded past the reader: its checkpoint has the blocks. */
static bool start_over(Follower *follower)
{
    uint32_t number = follower_process(follower)->number;
    FollowedLog *log = open_log(follower->shared, follower_log(follower)->path);
    const GArray *processes = log ? log_file_info(log->file)->processes : NULL;
    for (guint i = 0; processes && i < processes->len; i++) {
        if (g_array_index(processes, LogProcess, i).number == number) {
            stop_reading(follower);
            start_reading(follower, log, i);
            return true;
        }
    }
    return false;
}

static bool read_on(Follower *follower, Pause pause)
{
    if (!log_file_has_reached_end(follower->log->file, follower->process))
        log_file_refresh(follower->log->file);
    Batch batch;
    for (unsigned count = 1; log_reader_next(follower->reader, &batch); count++) {
        followed_heap_apply(&follower->heap, &batch);
        if (batch.kind == BATCH_MAPPING)
            address_space_apply(follower->space, &batch.mapping, ROW_NONE, batch.time_ns);
        else if (batch_has_events(&batch) && follower->heap.has_reported_blocks)
            address_space_note_reported(follower->space, &batch);
        if (count % BATCHES_PER_PAUSE)
            continue;
        check_room(follower);
        if (follower->is_too_large || !pause_goes_on(pause))
            return false;
    }
    return true;
}

bool follower_catch_up(Follower *follower, Pause pause)
{
    if (follower->is_too_large || !read_on(follower, pause))
        return false;
    while (log_file_is_outrun(follower->log->file))
        if (!pause_goes_on(pause) || !start_over(follower) || !read_on(follower, pause))
            return false;
    return !follower_log(follower)->is_cut && !follower_log(follower)->is_damaged;
}

const LogInfo *follower_log(const Follower *follower)
{
    return log_file_info(follower->log->file);
}

const LogProcess *follower_process(const Follower *follower)
{
    return &g_array_index(follower_log(follower)->processes, LogProcess, follower->process);
}

HeapLevel follower_level(const Follower *follower)
{
    uint64_t born_ns =
        follower_log(follower)->summary.start_monotonic_ns + follower_process(follower)->start_ns;
    return (HeapLevel){amount_less(clock_now_ns(), born_ns), follower->heap.live_bytes,
                       follower->heap.calls + log_reader_skipped_calls(follower->reader)};
}

/* The log has the loader's path, which may lead through links. Only the allocator's role is worth a look. */
static bool is_at_path(const Follower *follower, const Module *logged, const char *path)
{
    bool is_same_text = g_str_equal(logged->path, path);
    if (is_same_text || logged->role != MODULE_ALLOCATOR)
        return is_same_text;
    g_autofree char *one = g_strconcat(follower->shared->root ?: "", logged->path, NULL);
    g_autofree char *other = g_strconcat(follower->shared->root ?: "", path, NULL);
    return paths_are_same_file(one, other);
}

ModuleId follower_module(const Follower *follower, const char *path)
{
    Module module = {.path = (char *)path};
    g_autoptr(GList) modules = log_file_modules(follower->log->file);
    for (const GList *link = modules; link; link = link->next) {
        const Module *logged = link->data;
        if (logged->role != MODULE_PROFILER && is_at_path(follower, logged, path))
            module = *logged;
    }
    return stack_table_add_module(follower->shared->stacks, module);
}
