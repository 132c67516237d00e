/* System calls made directly. */
#include "preload/sys/kernel.h"

#include "preload/sys/processor.h"
#include "preload/sys/sandbox.h"

#include <errno.h>

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    struct seccomp_data call = {
        (int)number, PROCESSOR_AUDIT_ARCH, (uintptr_t)kernel_call, {a, b, c, d, e, f}};
    return sandbox_forbids(&call) ? -EPERM : processor_system_call(number, a, b, c, d, e, f);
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
