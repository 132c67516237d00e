/* The recorder's life in a process. */
#include "preload/record/process.h"

#include "preload/record/allocator_watch.h"
#include "preload/record/exit_wait.h"
#include "preload/record/image_log.h"
#include "preload/record/lane_pool.h"
#include "preload/record/lane_sweep.h"
#include "preload/record/lease.h"
#include "preload/record/memory_watch.h"
#include "preload/record/module_log.h"
#include "preload/record/order.h"
#include "preload/record/sampled_blocks.h"
#include "preload/record/sampler.h"
#include "preload/sys/deep.h"
#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"
#include "preload/sys/settings.h"
#include "preload/sys/signals.h"
#include "preload/sys/wakeup.h"
#include "preload/unwind/sites.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

enum { NOT_READY, GETTING_READY, READY };
enum { SHORTEST_SLEEP_NS = 50000, LONGEST_SLEEP_NS = 2000000, LANE_TIME_LIMIT_NS = 500000000 };

#define EPOCH_STEP ((uint64_t)1 << 40)

static ForkPage first_fork_page;
Process process = {.fork_page = &first_fork_page};

static atomic_bool has_log;
static bool is_attached; /* the log, if there is one, was started by an attach */
static bool is_in_log;   /* a forked child is not, until it has something to record */
static bool has_announced;
static Wakeup state_changed; /* the recorder has become ready, or a halt is over */

static bool start_tables(void)
{
    sampler_start();
    return modules_start() && sites_start() && order_start() &&
           sampled_blocks_start(settings.sample_interval_bytes);
}

extern INTERNAL const StartStep first_start_step[] __asm__("__start_start_steps");
extern INTERNAL const StartStep start_steps_end[] __asm__("__stop_start_steps");

static void start_image(void *unused)
{
    (void)unused;
    settings_read();
    /* A privileged program must not write where its caller's environment says. */
    has_log = !getauxval(AT_SECURE) && !settings_leave_out_cargo() && log_writer_start(image_name()) == 0;
    if (has_log && !start_tables())
        log_writer_stop(LOG_STOP_NO_MEMORY);
    if (log_writer_is_stopped())
        return;
    for (const StartStep *step = first_start_step; step < start_steps_end; step++)
        (*step)();
    image_log_describe(0);
}

static void watch_for_forks(void)
{
    ForkPage *page = pages_map(page_bytes);
    if (!page)
        return;
    KERNEL(SYS_madvise, page, page_bytes, MADV_WIPEONFORK);
    page->readiness = GETTING_READY;
    process.fork_page = page;
}

static void start_after_fork(void)
{
    deep_after_fork();
    sites_after_fork();
    log_writer_after_fork(process.pid);
    memory_watch_after_fork();
    allocator_watch_after_fork();
    lane_pool_drop_all();
    lane_sweep_reset();
    process.has_threads = false;
    process.is_halted = false;
    is_in_log = false;
    /* A child is recorded only once the command has attached to it, and so can detach from it. */
    if (is_attached) {
        has_log = false;
        log_writer_close();
        heapprof_attach_state.phase = ATTACH_ENDED;
    }
}

/* Brings the recorder's state in line with the process, without adding the process to the log. */
static void get_ready(void)
{
    ForkPage *page = process.fork_page;
    uint32_t expected = NOT_READY;
    if (page->readiness == READY)
        return;
    /* A handler that allocated now would wait for its own thread. */
    SignalMask mask = signals_block();
    if (atomic_compare_exchange_strong(&page->readiness, &expected, GETTING_READY)) {
        process.pid = page->pid ? page->pid : kernel_pid();
        if (process.generation++) {
            start_after_fork();
        } else {
            real_resolve();
            pages_start();
            clock_start();
            watch_for_forks();
            if (!lookup_is_late())
                deep_run(start_image, NULL);
        }
        process.fork_page->epoch = (uint64_t)process.generation << 56 | EPOCH_STEP;
        process.fork_page->readiness = READY;
        wakeup_send(&state_changed, WAKEUP_ALL);
    }
    for (uint32_t ticket = wakeup_ticket(&state_changed); process.fork_page->readiness != READY;
         ticket = wakeup_ticket(&state_changed))
        wakeup_wait(&state_changed, ticket);
    signals_restore(mask);
}

static void join_log(void *unused)
{
    (void)unused;
    lock_take(&process.fork_page->join_lock);
    if (!is_in_log) {
        log_writer_add_process(process.pid, process.generation > 1 && !is_attached);
        memory_watch_start(is_attached);
        allocator_watch_start(is_attached);
        COMPILER_BARRIER();
        is_in_log = true;
    }
    lock_release(&process.fork_page->join_lock);
}

/* A thread may have turned the counter off before the hooks were there to see it. */
static void check_thread(void)
{
    static THREAD_LOCAL uint32_t checked_generation;
    if (UNLIKELY(checked_generation != process.generation)) {
        checked_generation = process.generation;
        clock_check_counter();
    }
}

void process_get_ready(void)
{
    get_ready();
    check_thread();
}

bool process_prepare(void)
{
    process_get_ready();
    if (!is_in_log && !log_writer_is_stopped() && !deep_run(join_log, NULL))
        log_writer_stop_silently();
    if (UNLIKELY(is_attached) && has_log && !process.is_halted &&
        (log_writer_is_stopped() || lease_has_ended()))
        process_detach();
    return !log_writer_is_stopped();
}

static void resume(void *unused)
{
    (void)unused;
    log_writer_rejoin();
}

void process_prepare_fork(void)
{
    get_ready();
    if (!is_attached)
        log_writer_before_fork();
}

void process_note_fork(void)
{
    /* Another fork handler may have allocated already. The page is cleared here for kernels that do not. */
    uint32_t pid = kernel_pid();
    if (process.pid != pid)
        *process.fork_page = (ForkPage){.pid = pid};
    if ((is_attached && !log_writer_is_stopped()) || log_writer_is_child_expected())
        get_ready();
    if (log_writer_is_child_expected())
        deep_run(resume, NULL);
    /* If a signal handler forked, the hook that it interrupted will go on without noticing the fork. */
    if (lane_pool_disown_interrupted())
        process_prepare();
}

void process_await_halt(void)
{
    uint32_t ticket = wakeup_ticket(&state_changed);
    if (process.is_halted && has_log)
        wakeup_wait(&state_changed, ticket);
}

void process_alert_lanes(void)
{
    process.fork_page->epoch += EPOCH_STEP;
}

void process_note_threads(void)
{
    if (!process.has_threads && !atomic_exchange(&process.has_threads, true))
        process_alert_lanes();
}

void process_note_unloads(void)
{
    if (process_prepare() && modules_notice_unloads())
        process_alert_lanes();
}

/* Leaving a hook is on the hot path and wakes nobody, so this one thread has to poll. */
static bool wait_for_lane(const Lane *lane)
{
    long slept_ns = 0;
    for (long sleep_ns = SHORTEST_SLEEP_NS; lane->is_busy && !lane_pool_has_lost_owner(lane, process.pid);) {
        if (slept_ns > LANE_TIME_LIMIT_NS)
            return false;
        kernel_sleep(sleep_ns);
        slept_ns += sleep_ns;
        sleep_ns = sleep_ns * 2 < LONGEST_SLEEP_NS ? sleep_ns * 2 : LONGEST_SLEEP_NS;
    }
    return true;
}

/*
 * Waits until no thread is inside a hook. A thread marks itself busy before it reads the epoch, with no fence
 * between, so the first sleep gives its mark the time to become visible.
 */
static bool wait_for_lanes(bool is_exit)
{
    if (process.has_threads)
        kernel_sleep(SHORTEST_SLEEP_NS);
    for (const Lane *lane = lane_pool_first(); lane; lane = lane->next) {
        if (!lane_pool_is_ours(lane)) {
            if (!wait_for_lane(lane))
                return false;
        } else if (lane->is_busy && !is_exit && !lane_pool_has_lost_owner(lane, process.pid)) {
            /* A signal handler has interrupted this thread's hook, and only an exit never returns to it. */
            return false;
        }
    }
    return true;
}

/* The lanes stay halted until the next attach, for a thread that was on its way into a hook. */
static void close_attached_log(bool is_quiet)
{
    log_writer_close();
    memory_watch_release();
    if (is_quiet)
        lane_pool_release();
    heapprof_attach_state.phase = ATTACH_ENDED;
    has_log = false;
}

typedef struct {
    EndPayload end;
    Registers frame;
} Ending;

static void finish(void *argument)
{
    const Ending *ending = argument;
    const EndPayload *end = &ending->end;
    while (atomic_exchange(&process.is_halted, true)) {
        if (!has_log)
            return;
        process_await_halt();
    }
    process_alert_lanes();
    bool is_quiet = wait_for_lanes(end->how == LOG_END_EXIT);
    if (is_in_log && !log_writer_is_stopped()) {
        memory_watch_read_last();
        module_log_check_plugins();
    }
    for (Lane *lane = lane_pool_first(); lane && is_quiet; lane = lane->next) {
        lane_close_buffer(lane);
        lane->wanted_buffer = BUFFER_IN_PLACE;
    }
    if (!is_quiet)
        log_writer_note_unsaved();
    if (is_in_log)
        log_writer_append(
            (ChunkHeader){.kind = CHUNK_END, .payload_bytes = sizeof *end, .time_ns = log_writer_now_ns()},
            end);
    if (end->how == LOG_END_EXIT && is_in_log && is_quiet && !log_writer_is_stopped())
        exit_wait_for_scan(ending->frame);
    if (end->how == LOG_END_EXIT && process.pid == settings.announcing_pid && !has_announced) {
        has_announced = true;
        image_log_announce(settings.is_new_run && !log_writer_has_children());
    }
    if (is_quiet)
        log_writer_leave();
    if (end->how == LOG_END_DETACH)
        close_attached_log(is_quiet);
    else
        process.is_halted = false;
    wakeup_send(&state_changed, WAKEUP_ALL);
}

static __attribute__((noinline)) void finish_deeply(EndPayload end)
{
    deep_run(finish, &(Ending){end, CALLER_REGISTERS});
}

void process_finish(uint32_t how, int code)
{
    /* A scan finds on the stack what the program's frames keep in registers. */
    __builtin_unwind_init();
    process_get_ready();
    if (has_log && kernel_pid() == process.pid)
        finish_deeply((EndPayload){how, code});
    COMPILER_BARRIER();
}

void process_resume(void)
{
    if (has_log && kernel_pid() == process.pid)
        deep_run(resume, NULL);
}

typedef struct {
    AttachRequest *request;
    StartStep step;
} Attach;

static void attach(void *argument)
{
    const Attach *plan = argument;
    AttachRequest *request = plan->request;
    process.is_halted = true;
    process_alert_lanes();
    request->outcome = ATTACH_BUSY;
    if (!wait_for_lanes(false))
        return;
    is_attached = true;
    is_in_log = false;
    process.generation++;
    process.has_threads = !__libc_single_threaded;
    settings_adopt(request);
    request->log_errno = start_tables() ? log_writer_start(request->name) : ENOMEM;
    request->outcome = request->log_errno ? ATTACH_NO_LOG : ATTACH_DONE;
    if (request->log_errno)
        return;
    modules_forget_log_ids();
    lane_pool_restart();
    lane_sweep_reset();
    plan->step();
    image_log_describe(IMAGE_ATTACHED);
    join_log(NULL);
    lease_start(request->run_id);
    has_log = true;
    process_alert_lanes();
    process.is_halted = false;
}

void process_attach(AttachRequest *request, StartStep step)
{
    get_ready();
    clock_check_counter();
    request->outcome = ATTACH_NO_LOG;
    request->log_errno = ENOMEM;
    deep_run(attach, &(Attach){request, step});
    wakeup_send(&state_changed, WAKEUP_ALL);
}

void process_detach(void)
{
    SignalMask mask = signals_block();
    process_finish(LOG_END_DETACH, 0);
    deep_release();
    signals_restore(mask);
}
