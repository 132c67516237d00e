/* The ways to wait for a child. Only its parent can learn the peak and the end of one that was killed. */
#include "preload/format/outside.h"
#include "preload/record/process.h"
#include "preload/record/process_notes.h"
#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#include <errno.h>
#include <sys/resource.h>

static void note_end(pid_t pid, EndPayload end, const struct rusage *usage)
{
    int saved_errno = errno;
    struct rusage own = {0};
    bool has_peak = usage && KERNEL(SYS_getrusage, RUSAGE_SELF, &own) == 0;
    ReapedPayload payload = {(uint32_t)pid, kernel_pid(), end,
                             has_peak ? (uint64_t)usage->ru_maxrss * 1024 : 0,
                             (uint64_t)own.ru_maxrss * 1024};
    process_note_other(CHUNK_REAPED, &payload, sizeof payload);
    errno = saved_errno;
}

/* A wait also returns children that have stopped or gone on. */
static pid_t note_result(pid_t pid, const int *status, const struct rusage *usage)
{
    if (pid > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)))
        note_end(pid, end_of_wait_status(*status), usage);
    return pid;
}

static pid_t wait_with_usage(pid_t pid, int *status, int options, struct rusage *usage)
{
    int own_status = 0;
    struct rusage own_usage;
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    return note_result(REAL(wait4)(pid, status, options, usage), status, usage);
}

/* libc's waits are all wait4, which also gives the peak. Another library's must still be called. */
static bool may_use_wait4(const void *next)
{
    return lookup_module(next) == real.libc && lookup_module((const void *)REAL(wait4)) == real.libc;
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    return wait_with_usage(pid, status, options, usage);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage)
{
    int own_status = 0;
    struct rusage own_usage;
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    return note_result(REAL(wait3)(status, options, usage), status, usage);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    if (may_use_wait4((const void *)REAL(waitpid)))
        return wait_with_usage(pid, status, options, NULL);
    int own_status = 0;
    status = status ? status : &own_status;
    return note_result(REAL(waitpid)(pid, status, options), status, NULL);
}

EXPORTED pid_t wait(int *status)
{
    if (may_use_wait4((const void *)REAL(wait)))
        return wait_with_usage(-1, status, 0, NULL);
    int own_status = 0;
    status = status ? status : &own_status;
    return note_result(REAL(wait)(status), status, NULL);
}

EXPORTED int waitid(idtype_t kind, id_t id, siginfo_t *info, int options)
{
    int result = REAL(waitid)(kind, id, info, options);
    if (result != 0 || !info || info->si_pid <= 0 || options & WNOWAIT)
        return result;
    if (info->si_code == CLD_EXITED)
        note_end(info->si_pid, (EndPayload){LOG_END_EXIT, info->si_status}, NULL);
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note_end(info->si_pid, (EndPayload){LOG_END_SIGNAL, info->si_status}, NULL);
    return result;
}
