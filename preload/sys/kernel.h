/*
 * System calls made directly. They leave errno alone, are no cancellation points and pass through nobody's
 * hooks. A failure is a negative errno value.
 */
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

/* Fails with -EPERM if a sandbox that the program has entered would not allow it. */
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

/* Whether the page of an address can be read. If the kernel will not say, we take it that it can. */
bool kernel_can_read(const void *address);

#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                                         \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* KERNEL(SYS_close, fd) */
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool kernel_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

static inline int kernel_open(const char *path, int flags)
{
    return (int)KERNEL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0600);
}

/* Like kernel_open(), but moves the descriptor to a number that another thread is unlikely to dup2() onto. */
static inline int kernel_open_high(const char *path, int flags)
{
    /* Above what a small program uses, yet within the kernel's first table of 64, which is slow to grow. */
    enum { HIGH_FD = 56 };
    int fd = kernel_open(path, flags);
    long moved = fd >= 0 && fd < HIGH_FD ? KERNEL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, HIGH_FD) : -1;
    if (moved < 0)
        return fd;
    KERNEL(SYS_close, fd);
    return (int)moved;
}

/* Not nanosleep: that wipes what the kernel remembers of a sleep from which an attach borrowed the thread. */
static inline void kernel_sleep(long duration_ns)
{
    struct timespec duration = {.tv_nsec = duration_ns};
    uint32_t unchanging = 0;
    KERNEL(SYS_futex, &unchanging, FUTEX_WAIT_PRIVATE, 0, &duration);
}

/* The pid, asked again if a filter or a tracer makes the call fail once. */
static inline uint32_t kernel_pid(void)
{
    long pid = KERNEL(SYS_getpid);
    return (uint32_t)(pid < 0 ? KERNEL(SYS_getpid) : pid);
}
