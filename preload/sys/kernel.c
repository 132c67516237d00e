/* System calls made directly. */
#include "preload/sys/kernel.h"

#include "preload/sys/sandbox.h"

#include <errno.h>
#include <linux/audit.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

static long trap(long number, long a, long b, long c, long d, long e, long f)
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

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    struct seccomp_data call = {(int)number, OWN_ARCHITECTURE, (uintptr_t)kernel_call, {a, b, c, d, e, f}};
    return sandbox_forbids(&call) ? -EPERM : trap(number, a, b, c, d, e, f);
}

/* The kernel reads the new mask before it rejects the request, so the error tells whether it could. */
bool kernel_can_read(const void *address)
{
    uintptr_t page = (uintptr_t)address & -(uintptr_t)4096;
    long result = 0;
    for (int tries = 0; tries < 3 && page && result != -EINVAL && result != -EFAULT; tries++)
        result = KERNEL(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t));
    return page && result != -EFAULT;
}
