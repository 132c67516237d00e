// Preloaded into heapprof, kills it at the ptrace call that DIE_AT numbers. The count starts when it has
// found a thread to borrow.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>

long ptrace(enum __ptrace_request request, ...)
{
    static long count;
    va_list rest;
    va_start(rest, request);
    int tid = va_arg(rest, int);
    void *address = va_arg(rest, void *);
    void *data = va_arg(rest, void *);
    va_end(rest);
    if ((count || request == PTRACE_GETSIGMASK) && ++count == strtol(getenv("DIE_AT"), NULL, 10))
        raise(SIGKILL);
    return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, data);
}
