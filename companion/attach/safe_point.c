/* Judges where a thread has stopped. */
#include "companion/attach/safe_point.h"

#include "companion/attach/stack_room.h"
#include "companion/attach/unwinder.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    PATIENCE_S = 5,
    STRICT_US = 100000,
    ROUND_PAUSE_US = 100,
    MALLOC_CODE_REACH_BYTES = 32 << 10,
};

typedef enum {
    WAIT_UNFIT,   /* the allocator may be making this call, or a stop would cut it short */
    WAIT_FIT,     /* it goes on as if nothing had happened */
    WAIT_RETIMED, /* its timeout starts again */
} WaitKind;

typedef struct {
    const Target *target;
    Unwinder *unwinder;
    gint64 deadline_us;
    bool is_strict;    /* at first, we accept only the points that disturb the program least */
    GHashTable *waits; /* thread id to the wait in which it was unsafe; it is not stopped there again */
} Search;

static WaitKind wait_kind(long number, const uint64_t arguments[4])
{
    switch (number) {
    case SYS_futex:
        /* Locks, the allocator's among them, use a plain wait; conditions, semaphores and joins use this. */
        return (arguments[1] & (unsigned)FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? WAIT_FIT : WAIT_UNFIT;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)arguments[3] <= 0 ? WAIT_FIT : WAIT_RETIMED;
    case SYS_epoll_pwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
        return WAIT_RETIMED;
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL ? WAIT_UNFIT : WAIT_FIT;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL ? WAIT_UNFIT : WAIT_FIT;
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
    case SYS_flock:
        return WAIT_FIT;
    default:
        return WAIT_UNFIT;
    }
}

/* `activity` is the line of /proc/PID/syscall. */
static bool is_worth_stopping(const Search *search, pid_t tid, const char *activity)
{
    if (g_str_has_prefix(activity, "running"))
        return true;
    SystemCall call = system_call_parse(activity);
    WaitKind kind = wait_kind(call.number, call.arguments);
    return (kind == WAIT_FIT || (kind == WAIT_RETIMED && !search->is_strict)) &&
           g_strcmp0(g_hash_table_lookup(search->waits, GINT_TO_POINTER(tid)), activity) != 0;
}

static bool is_in_fit_wait(const Tracee *tracee)
{
    const struct user_regs_struct *at = &tracee->registers;
    return tracee_is_waiting(tracee) &&
           wait_kind((long)at->orig_rax, (uint64_t[]){at->rdi, at->rsi, at->rdx, at->r10}) != WAIT_UNFIT;
}

/*
 * Whether it is in a function of libc that has no frame, such as memcpy or a bare system call. Code near
 * malloc does not count, because the allocator's fast paths have no frame either.
 */
static bool is_in_leaf(const Target *target, const Tracee *tracee, uint64_t return_address)
{
    uint64_t top = 0;
    return tracee->registers.rip - (target->libc_malloc - MALLOC_CODE_REACH_BYTES) >
               (uint64_t)2 * MALLOC_CODE_REACH_BYTES &&
           target_read(target, tracee->registers.rsp, &top, sizeof top) && top == return_address;
}

static size_t skip_frames(const CodeKind *kinds, size_t at, size_t count, CodeKind kind)
{
    while (at < count && kinds[at] == kind)
        at++;
    return at;
}

/*
 * From the inside out, a safe stack has: the C library, if it only waits; the program; the C library's start
 * of a thread; and perhaps _start. Anything else is a callback, which may run under one of the locks.
 */
static bool has_safe_stack(const Search *search, const Tracee *tracee)
{
    const Target *target = search->target;
    ThreadStack stack;
    CodeKind kinds[THREAD_STACK_MAX_FRAMES];
    unwinder_walk(search->unwinder, &tracee->registers, &stack);
    if (stack.is_in_handler)
        return false;
    size_t count = stack.count;
    for (size_t i = 0; i < count; i++) {
        kinds[i] = target_code_at(target, stack.frames[i].address);
        if (kinds[i] != CODE_PROGRAM && kinds[i] != CODE_LIBC)
            return false;
    }
    size_t program = skip_frames(kinds, 0, count, CODE_LIBC);
    size_t start = skip_frames(kinds, program, count, CODE_PROGRAM);
    if (count == 0 || skip_frames(kinds, start, count, CODE_LIBC) + 1 < count)
        return false;
    /* The walk may have ended early, in generated code. A thread that waits is safe all the same. */
    if (is_in_fit_wait(tracee))
        return true;
    return start < count && (program == 0 || (program == 1 && !search->is_strict &&
                                              is_in_leaf(target, tracee, stack.frames[1].address)));
}

static bool is_safe(const Search *search, const Tracee *tracee)
{
    CodeKind innermost = target_code_at(search->target, tracee->registers.rip);
    return (innermost == CODE_PROGRAM || innermost == CODE_LIBC) && has_safe_stack(search, tracee) &&
           stack_has_room(search->target, tracee) && target_is_alive(search->target);
}

static TraceeOutcome try_thread(Search *search, pid_t tid, Tracee *tracee)
{
    g_autofree char *activity = process_text(tid, "syscall");
    if (activity && !is_worth_stopping(search, tid, activity))
        return TRACEE_MISSED;
    TraceeOutcome outcome = tracee_hold(tracee, tid, search->deadline_us);
    /* The kernel also refuses a thread that is just ending. */
    if (outcome == TRACEE_FORBIDDEN && tid != search->target->live_tid)
        return TRACEE_MISSED;
    if (outcome != TRACEE_HELD || is_safe(search, tracee))
        return outcome;
    tracee_release(tracee);
    if (tracee_is_waiting(tracee))
        g_hash_table_insert(search->waits, GINT_TO_POINTER(tid), g_steal_pointer(&activity));
    return TRACEE_MISSED;
}

bool safe_point_hold(const Target *target, Tracee *tracee, GError **error)
{
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(GHashTable) waits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Unwinder) unwinder = unwinder_new(target_unwind_source(target));
    Search search = {target, unwinder, start_us + PATIENCE_S * G_TIME_SPAN_SECOND, true, waits};
    TraceeOutcome outcome = TRACEE_MISSED;
    /*
     * A refusal of ptrace is tried again at first, because another heapprof holds a thread only for a moment.
     */
    for (gint64 now_us = start_us; now_us < search.deadline_us; now_us = g_get_monotonic_time()) {
        if (!target_is_alive(target))
            return target_refuse(target, error, "it has ended, or has become another program");
        search.is_strict = now_us - start_us < STRICT_US;
        g_autoptr(GArray) threads = process_threads(target->pid);
        outcome = TRACEE_MISSED;
        for (guint i = 0; i < threads->len && outcome == TRACEE_MISSED; i++)
            outcome = try_thread(&search, g_array_index(threads, pid_t, i), tracee);
        if (outcome == TRACEE_HELD)
            return true;
        if (outcome == TRACEE_FORBIDDEN && !search.is_strict) {
            target_explain_refusal(target, error);
            return false;
        }
        g_usleep(ROUND_PAUSE_US);
    }
    return target_refuse(target, error,
                         "no thread came to a safe point in %d s, so it was left untouched; try again, or "
                         "start it with 'heapprof record'",
                         PATIENCE_S);
}
