/*
 * prctl and seccomp, through which a program enters a seccomp sandbox, turns the processor's counter off or
 * names a thread.
 */
#include "preload/hooks/seccomp.h"

#include "preload/record/lane_entry.h"
#include "preload/record/thread_name.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"
#include "preload/sys/sandbox.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

static void stop_for_sandbox(void *unused)
{
    (void)unused;
    log_writer_stop(LOG_STOP_SANDBOX);
}

/* The strict mode forbids every system call of ours and turns the counter off, so the log ends before it. */
static SandboxFilter *before_sandbox(const struct sock_fprog *program)
{
    Lane *lane = lane_enter_now();
    if (lane) {
        deep_run(program ? lane_stock_up : stop_for_sandbox, lane);
        lane_leave(lane);
    }
    if (!program)
        clock_avoids_counter = true;
    return sandbox_add(program, program ? pages_map(SANDBOX_FILTER_BYTES) : NULL);
}

/* Libraries test for seccomp support by passing no program, or one that cannot be read. */
static bool is_program(const struct sock_fprog *program)
{
    return kernel_can_read(program) && program->len && kernel_can_read(program->filter);
}

typedef struct {
    bool is_entering;
    SandboxFilter *filter;
} Entry;

static Entry enter_if(bool is_strict, bool is_filter, long program_word)
{
    const struct sock_fprog *program = is_filter ? (const struct sock_fprog *)program_word : NULL;
    if (!is_strict && !(is_filter && is_program(program)))
        return (Entry){0};
    return (Entry){true, before_sandbox(program)};
}

static Entry before_prctl(long option, const long *words)
{
    bool is_seccomp = option == PR_SET_SECCOMP;
    if (option == PR_SET_TSC && (int)words[0] == PR_TSC_SIGSEGV)
        clock_avoids_counter = true;
    return enter_if(is_seccomp && words[0] == SECCOMP_MODE_STRICT,
                    is_seccomp && words[0] == SECCOMP_MODE_FILTER, words[1]);
}

EXPORTED int prctl(int option, ...)
{
    long words[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    Entry entry = before_prctl(option, words);
    int result = REAL(prctl)(option, words[0], words[1], words[2], words[3]);
    if (entry.is_entering && result < 0)
        sandbox_withdraw(entry.filter);
    if (result == 0 && option == PR_SET_NAME)
        record_thread_name((uint32_t)KERNEL(SYS_gettid), (const char *)words[0]);
    return result;
}

long seccomp_system_call(long number, const long *words)
{
    Entry entry = {0};
    if (number == SYS_prctl)
        entry = before_prctl((int)words[0], words + 1);
    else if (number == SYS_seccomp)
        entry = enter_if((int)words[0] == SECCOMP_SET_MODE_STRICT && !(int)words[1] && !words[2],
                         (int)words[0] == SECCOMP_SET_MODE_FILTER, words[2]);
    long result = REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (entry.is_entering && result < 0)
        sandbox_withdraw(entry.filter);
    return result;
}
