/* A process that waits at its exit comes first, even in the middle of another's scan. */
#include "companion/scan/scan_worker.h"

#include "companion/scan/sampled_schedule.h"
#include "companion/scan/summary.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/process_memory.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    SHORTEST_TICK_MS = 10,
    LONGEST_TICK_MS = 500,
    TICKS_PER_AGE = 100,
    LONGEST_LAG_MS = 100,
    AGE_PER_LAG = 8,
    LOOK_MS = 2,       /* long work looks for exits so often */
    FEW_SUBJECTS = 4,  /* so many are followed at every tick, be they active or not */
    REST_PER_SCAN = 2, /* however many processes are due */
    /* In a sampled run, walks and scans each get a share of the time, and may spend so much ahead. */
    TIME_PER_SAMPLED_COST = 200,
    WALK_CREDIT_MS = 500,
    SCAN_CREDIT_MS = 200,
    LEAST_MAPPED_BYTES = 4 << 20,
};

typedef struct {
    Follower *follower; /* NULL once it has ended, or cannot be followed */
    Schedule schedule;
    SampledSchedule sampled;
    uint64_t activity;
    bool is_listed;
    bool is_given_up;
} Followed;

struct ScanWorker {
    WorkerPlan plan;
    GThread *thread;
    int wake_fd;
    gint is_stopping;
    GArray *news; /* the latest subjects, until the thread takes them */
    GAsyncQueue *results;
    /* The rest is the thread's own. */
    FollowerContext *shared;
    GArray *subjects;
    GHashTable *followed; /* by key_of() */
    uint64_t looked_ns;
    uint64_t rested_ns;
    uint64_t walks_paid_ns; /* when the time for those of a sampled run will have been earned */
    uint64_t scans_paid_ns;
    pid_t busy_pid;   /* the running process that is being read */
    const Exit *exit; /* that is being served */
    bool is_serving_meanwhile;
};

void scan_result_free(ScanResult *result)
{
    g_free(result->log_path);
    g_bytes_unref(result->payload);
    g_free(result);
}

static void followed_free(void *followed)
{
    follower_free(((Followed *)followed)->follower);
    g_free(followed);
}

static char *key_of(pid_t pid, const char *log_path)
{
    return g_strdup_printf("%d%s", pid, strrchr(log_path, '/'));
}

static void put_result(ScanWorker *worker, const Follower *follower, uint64_t age_ns, GBytes *payload)
{
    const LogInfo *log = follower_log(follower);
    const LogProcess *process = follower_process(follower);
    uint64_t time_ns = process->end == LOG_END_EXIT ? process->end_ns : process->start_ns + age_ns;
    ScanResult result = {g_strdup(log->path), process->number, log->summary.start_monotonic_ns + time_ns,
                         payload, CHUNK_SCAN};
    g_async_queue_push(worker->results, g_memdup2(&result, sizeof result));
}

static void put_failure(ScanWorker *worker, const Snapshot *snapshot)
{
    ScanPayload said = {snapshot->is_refused     ? SCAN_REFUSED
                        : snapshot->is_too_large ? SCAN_NO_MEMORY
                                                 : SCAN_TOO_SLOW,
                        .is_at_exit = snapshot->plan.exit != NULL};
    const Follower *follower = snapshot->plan.follower;
    put_result(worker, follower, follower_level(follower).age_ns, g_bytes_new(&said, sizeof said));
}

static bool is_time_to_look(ScanWorker *worker)
{
    uint64_t now_ns = clock_now_ns();
    bool is_time = now_ns - worker->looked_ns >= LOOK_MS * MS_NS;
    worker->looked_ns = is_time ? now_ns : worker->looked_ns;
    return is_time;
}

static bool exit_goes_on(void *context)
{
    ScanWorker *worker = context;
    return !is_time_to_look(worker) || exit_queue_is_waiting(worker->plan.exits, worker->exit);
}

/* A buffered log had gaps while it was followed, so it is read again. */
static Follower *take_follower(ScanWorker *worker, const Exit *exit)
{
    g_autofree char *key = key_of(exit->pid, exit->log_path);
    Followed *followed = g_hash_table_lookup(worker->followed, key);
    Follower *follower = followed ? g_steal_pointer(&followed->follower) : NULL;
    if (follower && !follower_log(follower)->is_buffered)
        return follower;
    follower_free(follower);
    return follower_new(worker->shared, exit->log_path, exit->said.pid);
}

static bool serve_exits(ScanWorker *worker);

/* Once a process has been let go, those that still wait come before its summary. */
static bool serve_meanwhile(void *context)
{
    ScanWorker *worker = context;
    if (!worker->is_serving_meanwhile) {
        worker->is_serving_meanwhile = true;
        serve_exits(worker);
        worker->is_serving_meanwhile = false;
    }
    return true;
}

static void serve_exit(ScanWorker *worker)
{
    g_autoptr(Exit) exit = exit_queue_take(worker->plan.exits);
    Follower *follower = exit ? take_follower(worker, exit) : NULL;
    Snapshot snapshot;
    worker->exit = exit;
    bool is_whole = follower &&
                    snapshot_take(&snapshot, (SnapshotPlan){follower, exit->pid, exit, worker->plan.may_stop,
                                                            (Pause){exit_goes_on, worker}}) &&
                    exit_queue_is_waiting(worker->plan.exits, exit);
    if (exit)
        exit_queue_answer(worker->plan.exits, exit);
    if (!follower)
        return;
    thread_hold_release(g_steal_pointer(&snapshot.hold), true);
    if (is_whole)
        put_result(worker, follower, 0, summary_make(&snapshot, (Pause){serve_meanwhile, worker}));
    else
        put_failure(worker, &snapshot);
    snapshot_clear(&snapshot);
    follower_free(follower);
}

/* Returns false if the running process that is being read has come to its own exit. */
static bool serve_exits(ScanWorker *worker)
{
    for (const Exit *exit; (exit = exit_queue_peek(worker->plan.exits));) {
        if (exit->pid == worker->busy_pid || g_atomic_int_get(&worker->is_stopping))
            return false;
        serve_exit(worker);
    }
    return true;
}

static bool running_goes_on(void *context)
{
    ScanWorker *worker = context;
    if (!worker->busy_pid || g_atomic_int_get(&worker->is_stopping) ||
        (is_time_to_look(worker) && !serve_exits(worker)))
        worker->busy_pid = 0;
    return worker->busy_pid;
}

static void scan_running(ScanWorker *worker, const Subject *subject, Followed *followed)
{
    uint64_t start_cpu_ns = clock_cpu_ns();
    HeapLevel level = follower_level(followed->follower);
    uint64_t unsure_bytes = 0;
    Snapshot snapshot;
    bool may_stop = worker->plan.may_stop && !follower_log(followed->follower)->summary.sample_interval_bytes;
    SnapshotPlan plan = {followed->follower, subject->pid, NULL, may_stop, {running_goes_on, worker}};
    GBytes *payload = snapshot_take(&snapshot, plan) ? summary_make(&snapshot, plan.pause) : NULL;
    if (payload) {
        level = snapshot.level;
        unsure_bytes =
            snapshot.has_gaps ? 0 : ((const ScanPayload *)g_bytes_get_data(payload, NULL))->unsure_bytes;
        put_result(worker, followed->follower, level.age_ns, payload);
    } else if (snapshot.is_refused || snapshot.is_too_large) {
        put_failure(worker, &snapshot);
        followed->is_given_up = true;
    }
    snapshot_clear(&snapshot);
    uint64_t cost_ns = clock_cpu_ns() - start_cpu_ns;
    schedule_note_scan(&followed->schedule, level, cost_ns, unsure_bytes);
    worker->rested_ns = clock_now_ns() + cost_ns * REST_PER_SCAN;
}

/* The log is read after the memory, so a reading of the next program, or of the exit, is never written. */
static bool walk_heaps(ScanWorker *worker, const Subject *subject, Follower *follower)
{
    ProcessMemory memory;
    if (!process_memory_read(subject->pid, READ_HEAP, NULL, &memory))
        return false;
    /* The peak may be from before an attach. Other readings tell it. */
    ((ReadingPayload *)(void *)memory.payload->data)->peak_rss_bytes = memory.rss_bytes;
    g_autoptr(GBytes) payload = g_byte_array_free_to_bytes(memory.payload);
    if (!memory.has_heap_space || !follower_catch_up(follower, (Pause){running_goes_on, worker}) ||
        follower_process(follower)->end != LOG_END_NONE)
        return false;
    ScanResult result = {g_strdup(follower_log(follower)->path), follower_process(follower)->number,
                         memory.monotonic_ns, g_steal_pointer(&payload), CHUNK_OUTSIDE_READING};
    g_async_queue_push(worker->results, g_memdup2(&result, sizeof result));
    return true;
}

static bool can_afford(uint64_t paid_ns, uint64_t credit_ms)
{
    return paid_ns <= clock_now_ns() + credit_ms * MS_NS * TIME_PER_SAMPLED_COST;
}

static void pay(uint64_t *paid_ns, uint64_t start_cpu_ns)
{
    *paid_ns = MAX(*paid_ns, clock_now_ns()) + (clock_cpu_ns() - start_cpu_ns) * TIME_PER_SAMPLED_COST;
}

static void tend_sampled(ScanWorker *worker, const Subject *subject, Followed *followed)
{
    Follower *follower = followed->follower;
    const LogInfo *log = follower_log(follower);
    uint64_t interval_bytes = log->summary.sample_interval_bytes;
    /* A sample stands for an interval, or for itself. Where sizes are mixed, this is too little. */
    SampledLevel level = {follower_level(follower).age_ns, subject->rss_bytes,
                          MAX(follower->heap.live_bytes, follower->heap.block_count * interval_bytes),
                          interval_bytes};
    uint64_t start_cpu_ns = clock_cpu_ns();
    if (allocator_find(log->allocator) == ALLOCATOR_GLIBC &&
        sampled_schedule_wants_walk(&followed->sampled, level) &&
        can_afford(worker->walks_paid_ns, WALK_CREDIT_MS)) {
        sampled_schedule_note_walk(&followed->sampled, level, walk_heaps(worker, subject, follower));
        pay(&worker->walks_paid_ns, start_cpu_ns);
    } else if (sampled_schedule_wants_scan(&followed->sampled, level) &&
               can_afford(worker->scans_paid_ns, SCAN_CREDIT_MS)) {
        scan_running(worker, subject, followed);
        followed->sampled.scanned = level;
        pay(&worker->scans_paid_ns, start_cpu_ns);
    }
}

static Followed *follow(ScanWorker *worker, const Subject *subject)
{
    g_autofree char *key = key_of(subject->pid, subject->log_path);
    Followed *followed = g_hash_table_lookup(worker->followed, key);
    if (!followed) {
        followed = g_new0(Followed, 1);
        followed->follower = follower_new(worker->shared, subject->log_path, subject->own_pid);
        g_hash_table_insert(worker->followed, g_steal_pointer(&key), followed);
    }
    followed->is_listed = true;
    return followed;
}

static void tend(ScanWorker *worker, const Subject *subject)
{
    Followed *followed = follow(worker, subject);
    Follower *follower = followed->follower;
    if (!follower || followed->is_given_up)
        return;
    wakefulness_look(&follower->wakefulness, subject->pid, follower_level(follower).age_ns);
    worker->busy_pid = subject->pid;
    uint64_t start_ns = clock_now_ns();
    bool is_current = (subject->activity == followed->activity && worker->subjects->len > FEW_SUBJECTS) ||
                      follower_catch_up(follower, (Pause){running_goes_on, worker});
    followed->activity = subject->activity;
    /* A process that outruns us would have left the index far behind, and needs the time for its exit. */
    is_current &= clock_now_ns() - start_ns <=
                  MAX(LONGEST_LAG_MS * MS_NS, follower_level(follower).age_ns / AGE_PER_LAG);
    if (is_current && follower_log(follower)->summary.sample_interval_bytes)
        tend_sampled(worker, subject, followed);
    else if (follower->is_too_large ||
             (is_current && schedule_is_due(&followed->schedule, follower_level(follower)) &&
              clock_now_ns() >= worker->rested_ns))
        scan_running(worker, subject, followed);
    worker->busy_pid = 0;
}

static gboolean is_unlisted(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    Followed *followed = value;
    bool was_listed = followed->is_listed;
    followed->is_listed = false;
    return !was_listed;
}

/* Each round starts at another process, so that all get their turn when scans are scarce. */
static void tend_all(ScanWorker *worker, guint round)
{
    GArray *news = __atomic_exchange_n(&worker->news, NULL, __ATOMIC_SEQ_CST);
    if (news) {
        g_array_unref(worker->subjects);
        worker->subjects = news;
    }
    for (guint i = 0; i < worker->subjects->len; i++) {
        if (!serve_exits(worker) || g_atomic_int_get(&worker->is_stopping))
            return;
        tend(worker, &g_array_index(worker->subjects, Subject, (i + round) % worker->subjects->len));
    }
    g_hash_table_foreach_remove(worker->followed, is_unlisted, NULL);
}

static void *work(void *argument)
{
    ScanWorker *worker = argument;
    uint64_t start_ns = clock_now_ns();
    uint64_t due_ns = start_ns;
    for (guint round = 0; !g_atomic_int_get(&worker->is_stopping);) {
        serve_exits(worker);
        uint64_t now_ns = clock_now_ns();
        if (now_ns >= due_ns) {
            due_ns = now_ns + CLAMP((now_ns - start_ns) / TICKS_PER_AGE, SHORTEST_TICK_MS * MS_NS,
                                    LONGEST_TICK_MS * MS_NS);
            tend_all(worker, round++);
            continue;
        }
        struct pollfd sources[] = {{exit_queue_fd(worker->plan.exits), POLLIN, 0},
                                   {worker->wake_fd, POLLIN, 0}};
        poll(sources, G_N_ELEMENTS(sources), (int)((due_ns - now_ns) / MS_NS) + 1);
    }
    return NULL;
}

ScanWorker *scan_worker_start(const WorkerPlan *plan)
{
    /* Left to itself, glibc would keep up to 64 MiB of one scan's arrays beside those of the next. */
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * LEAST_MAPPED_BYTES);
    ScanWorker *worker = g_new(ScanWorker, 1);
    *worker = (ScanWorker){
        *plan,
        .wake_fd = eventfd(0, EFD_CLOEXEC),
        .results = g_async_queue_new_full((GDestroyNotify)scan_result_free),
        .shared = follower_context_new(plan->run_id, plan->root, plan->thin),
        .subjects = g_array_new(FALSE, FALSE, sizeof(Subject)),
        .followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, followed_free),
    };
    worker->thread = worker->wake_fd >= 0 ? g_thread_try_new("scanner", work, worker, NULL) : NULL;
    if (!worker->thread)
        g_clear_pointer(&worker, scan_worker_free);
    return worker;
}

void scan_worker_set_subjects(ScanWorker *worker, GArray *subjects)
{
    GArray *unread = __atomic_exchange_n(&worker->news, subjects, __ATOMIC_SEQ_CST);
    if (unread)
        g_array_unref(unread);
}

ScanResult *scan_worker_take_result(ScanWorker *worker)
{
    return g_async_queue_try_pop(worker->results);
}

void scan_worker_stop(ScanWorker *worker)
{
    g_atomic_int_set(&worker->is_stopping, true);
    eventfd_write(worker->wake_fd, 1);
    g_thread_join(worker->thread);
}

void scan_worker_free(ScanWorker *worker)
{
    scan_worker_set_subjects(worker, NULL);
    g_hash_table_unref(worker->followed);
    g_array_unref(worker->subjects);
    follower_context_free(worker->shared);
    g_async_queue_unref(worker->results);
    if (worker->wake_fd >= 0)
        close(worker->wake_fd);
    g_free(worker);
}
