/* Calls functions in another process. */
#include "companion/attach/injection.h"

#include "companion/attach/safe_point.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { RED_ZONE_BYTES = 128, DIRECTION_FLAG = 0x400, CALL_PATIENCE_S = 30 };

static const uint8_t system_call_and_return[] = {0x0f, 0x05, 0xc3};
static const uint8_t sigreturn_call[] = {0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};

static gint64 call_deadline_us(void)
{
    return g_get_monotonic_time() + CALL_PATIENCE_S * G_TIME_SPAN_SECOND;
}

static bool read_vectors(pid_t tid, ThreadState *state, int set)
{
    struct iovec place = {state->vectors, sizeof state->vectors};
    bool is_read = ptrace(PTRACE_GETREGSET, tid, (long)set, &place) == 0;
    state->vector_set = set;
    state->vector_bytes = place.iov_len;
    return is_read;
}

/* Below the red zone lie the data, the frame, and then the two return addresses of a call. */
static bool save_state(Injection *injection)
{
    pid_t tid = injection->tracee.tid;
    ThreadState *state = &injection->state;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof state->signal_mask, &state->signal_mask) != 0 ||
        !(read_vectors(tid, state, NT_X86_XSTATE) || read_vectors(tid, state, NT_PRFPREG)))
        return false;
    g_autoptr(GBytes) draft = signal_frame_build(&injection->tracee, state, 0);
    uint64_t aligned = -(uint64_t)SIGNAL_FRAME_ALIGNMENT;
    injection->data_address =
        (injection->tracee.registers.rsp - RED_ZONE_BYTES - INJECTION_DATA_BYTES) & aligned;
    injection->frame_address = (injection->data_address - g_bytes_get_size(draft)) & aligned;
    g_autoptr(GBytes) frame = signal_frame_build(&injection->tracee, state, injection->frame_address);
    return target_write(injection->target, injection->frame_address, g_bytes_get_data(frame, NULL),
                        g_bytes_get_size(frame));
}

/*
 * Blocks all signals but those of faults. For a blocked fault the kernel resets the program's handler, and a
 * sandbox may need its SIGSYS.
 */
static uint64_t mask_during_calls(const ThreadState *state)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    uint64_t mask = UINT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        mask &= ~((uint64_t)1 << (faults[i] - 1));
    return mask | state->signal_mask;
}

/*
 * Sets up a call that returns through libc's code into rt_sigreturn. If we want the result, the function
 * first returns to a `syscall`, where ptrace shows the result as the call's number. Otherwise it returns to
 * the `ret` after that. One more `ret` keeps the stack aligned.
 */
static bool enter_function(const Injection *injection, uint64_t function, uint64_t first, uint64_t second,
                           bool has_result)
{
    uint64_t return_code = injection->system_call_code + sizeof system_call_and_return - 1;
    uint64_t returns[] = {has_result ? injection->system_call_code : return_code, return_code,
                          injection->sigreturn_code};
    struct user_regs_struct registers = injection->tracee.registers;
    registers.rip = function;
    registers.rdi = first;
    registers.rsi = second;
    registers.rsp = injection->frame_address - sizeof returns;
    registers.rax = 0;
    registers.orig_rax = (unsigned long)-1;
    registers.eflags &= ~(unsigned long)DIRECTION_FLAG;
    uint64_t mask = mask_during_calls(&injection->state);
    return target_write(injection->target, registers.rsp, returns, sizeof returns) &&
           ptrace(PTRACE_SETREGS, injection->tracee.tid, NULL, &registers) == 0 &&
           ptrace(PTRACE_SETSIGMASK, injection->tracee.tid, sizeof mask, &mask) == 0;
}

/*
 * Catches the system call that follows the return, and puts a harmless one in its place: a real rt_sigreturn
 * would make the kernel forget how much of an interrupted sleep is left.
 */
static bool await_return(const Injection *injection, uint64_t *result)
{
    const Tracee *tracee = &injection->tracee;
    gint64 deadline_us = call_deadline_us();
    struct user_regs_struct registers;
    do {
        if (!tracee_run_to_system_call(tracee, deadline_us) ||
            ptrace(PTRACE_GETREGS, tracee->tid, NULL, &registers) != 0)
            return false;
    } while (registers.rsp != injection->frame_address - (result ? 2 * sizeof(uint64_t) : 0));
    if (result)
        *result = registers.orig_rax;
    registers.orig_rax = SYS_getpid;
    registers.rip = injection->sigreturn_code;
    registers.rsp = injection->frame_address;
    return ptrace(PTRACE_SETREGS, tracee->tid, NULL, &registers) == 0 &&
           tracee_run_to_system_call(tracee, call_deadline_us());
}

bool injection_call(Injection *injection, uint64_t function, uint64_t first, uint64_t second,
                    uint64_t *result, GError **error)
{
    if (enter_function(injection, function, first, second, result != NULL) && await_return(injection, result))
        return true;
    injection->is_lost = true;
    if (!target_is_alive(injection->target))
        return target_refuse(injection->target, error, "it has ended");
    return target_refuse(injection->target, error,
                         "thread %d has ended, or has waited %d s for a lock of the loader or the allocator; "
                         "it goes on by itself when it gets the lock",
                         injection->tracee.tid, CALL_PATIENCE_S);
}

bool injection_begin(Injection *injection, const Target *target, GError **error)
{
    *injection = (Injection){
        .target = target,
        .system_call_code =
            target_find_in_libc(target, system_call_and_return, sizeof system_call_and_return),
        .sigreturn_code = target_find_in_libc(target, sigreturn_call, sizeof sigreturn_call),
    };
    uint64_t errno_function = live_module_symbol(target->libc, "__errno_location");
    if (!injection->system_call_code || !injection->sigreturn_code || !errno_function)
        return target_refuse(target, error, "%s",
                             target_is_alive(target)
                                 ? "its C library is of an unknown build; start it with 'heapprof record'"
                                 : "it has ended");
    if (!safe_point_hold(target, &injection->tracee, error))
        return false;
    if (!save_state(injection)) {
        tracee_release(&injection->tracee);
        return target_refuse(target, error, "the state of thread %d cannot be saved; try again",
                             injection->tracee.tid);
    }
    if (!injection_call(injection, errno_function, 0, 0, &injection->errno_address, error))
        return false;
    target_read(target, injection->errno_address, &injection->saved_errno, sizeof injection->saved_errno);
    return true;
}

/* The registers are restored last. If we die before that, the thread still returns through the frame. */
void injection_end(Injection *injection)
{
    const Tracee *tracee = &injection->tracee;
    ThreadState *state = &injection->state;
    if (injection->is_lost)
        return;
    target_write(injection->target, injection->errno_address, &injection->saved_errno,
                 sizeof injection->saved_errno);
    struct iovec vectors = {state->vectors, state->vector_bytes};
    if (tracee_settle(tracee, call_deadline_us()) &&
        ptrace(PTRACE_SETREGSET, tracee->tid, (long)state->vector_set, &vectors) == 0 &&
        ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof state->signal_mask, &state->signal_mask) == 0)
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->registers);
    tracee_release(tracee);
}
