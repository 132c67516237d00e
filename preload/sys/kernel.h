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

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
#error "heapprof records on x86-64 and aarch64 only"
#endif
}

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
