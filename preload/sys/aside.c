/* Opens files out of the sight of the program's other threads. */
#include "preload/sys/aside.h"

#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"
#include "preload/sys/sandbox.h"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/stat.h>

enum { STACK_BYTES = 96 << 10, LINKS_WITH_ONE_THREAD = 3 };

typedef struct {
    void (*work)(void *, bool);
    void *argument;
    uint64_t cpu_ns;
} Errand;

static bool has_other_threads(void)
{
    struct stat tasks = {0};
    KERNEL(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0);
    return tasks.st_nlink > LINKS_WITH_ONE_THREAD;
}

static int run_errand(void *argument)
{
    Errand *errand = argument;
    /* A copy of the table would keep the program's files open. Before Linux 5.9, it stays shared. */
    KERNEL(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    errand->work(errand->argument, true);
    errand->cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return 0;
}

/*
 * The thread borrows our thread-local variables and inherits our blocked signals. CLONE_VFORK would be a
 * simpler way to wait, but Ctrl-Z cannot stop a thread that waits so.
 */
uint64_t aside_run(void (*work)(void *argument, bool is_aside), void *argument)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_UNTRACED | CLONE_CHILD_CLEARTID;
    _Alignas(16) char stack[STACK_BYTES];
    Errand errand = {work, argument, 0};
    pid_t is_running = 1;
    if (sandbox_is_entered() || !has_other_threads() ||
        clone(run_errand, stack + sizeof stack, flags, &errand, NULL, NULL, &is_running) < 0) {
        work(argument, false);
        return 0;
    }
    while (__atomic_load_n(&is_running, __ATOMIC_ACQUIRE))
        KERNEL(SYS_futex, &is_running, FUTEX_WAIT, 1);
    return errand.cpu_ns;
}
