/* The library's start, the ways out of a process, and the unloading of modules. */
#include "preload/hooks/late_binding.h"
#include "preload/logfile/log_writer.h"
#include "preload/record/lease.h"
#include "preload/record/module_log.h"
#include "preload/record/process.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    process_finish(LOG_END_EXIT, status & 0xff);
}

/* Exit handlers run in reverse order, so the one that is registered here runs after all destructors. */
__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    process_prepare();
    if (lookup_is_late())
        late_binding_prepare();
    else
        settings_export_run();
    on_exit(finish_at_exit, NULL);
    pthread_atfork(process_prepare_fork, log_writer_after_fork_in_parent, process_note_fork);
    heapprof_attach_state.phase = lookup_is_late() ? ATTACH_IDLE : ATTACH_PRELOADED;
    errno = saved_errno;
}

/* _Fork runs no pthread_atfork handlers. */
EXPORTED pid_t _Fork(void)
{
    process_prepare_fork();
    pid_t pid = REAL(_Fork)();
    if (pid == 0)
        process_note_fork();
    else
        log_writer_after_fork_in_parent();
    return pid;
}

static _Noreturn void leave(int status)
{
    process_finish(LOG_END_EXIT, status & 0xff);
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _exit(int status)
{
    leave(status);
}

EXPORTED void _Exit(int status)
{
    leave(status);
}

/* The at_quick_exit handlers run after the log has noted the end, and their calls are still recorded. */
EXPORTED void quick_exit(int status)
{
    process_finish(LOG_END_EXIT, status & 0xff);
    REAL(quick_exit)(status);
    __builtin_unreachable();
}

EXPORTED int dlclose(void *handle)
{
    if (process_prepare() && !real_is_permanent(handle))
        module_log_check(handle);
    int result = REAL(dlclose)(handle);
    /* The free hook notices an unload sooner, but not in a sampled run, or if the loader's calls miss it. */
    process_note_unloads();
    return result;
}
