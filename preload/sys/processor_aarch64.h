/* aarch64, as processor.h describes it. */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

#define PROCESSOR_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define PROCESSOR_IS_PATCHED 0
#define PROCESSOR_VDSO_GETTIME "__kernel_clock_gettime"

#define PROCESSOR_CALL_ON_STACK                                                                              \
    "stp x29, x30, [sp, -16]!\n"                                                                             \
    "mov x29, sp\n"                                                                                          \
    ".cfi_def_cfa x29, 16\n"                                                                                 \
    ".cfi_offset x29, -16\n"                                                                                 \
    ".cfi_offset x30, -8\n"                                                                                  \
    "mov sp, x2\n"                                                                                           \
    "blr x1\n"                                                                                               \
    "mov sp, x29\n"                                                                                          \
    "ldp x29, x30, [sp], 16\n"                                                                               \
    "ret\n"

/* The hint is `bti c`, which older assemblers do not know. */
#define PROCESSOR_JUMP_BY_TABLE(count, table, function, pointer)                                             \
    "hint 34\n"                                                                                              \
    "cmp w0, " count "\n"                                                                                    \
    "b.hs 1f\n"                                                                                              \
    "adrp x16, " table "\n"                                                                                  \
    "add x16, x16, :lo12:" table "\n"                                                                        \
    "ldrb w16, [x16, w0, uxtw]\n"                                                                            \
    "cbz w16, 1f\n"                                                                                          \
    "b " function "\n"                                                                                       \
    "1: adrp x16, " pointer "\n"                                                                             \
    "ldr x16, [x16, :lo12:" pointer "]\n"                                                                    \
    "br x16\n"

enum { REGISTER_BX = 19, REGISTER_FP = 29, REGISTER_SP = 31 };

static inline long processor_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}

static inline uint64_t processor_counter(void)
{
    uint64_t count = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t processor_counts_per_ms(void)
{
    uint64_t hertz = 0;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz / 1000;
}

/* The upper bits may hold a pointer authentication code. */
static inline uintptr_t processor_plain_return_address(uintptr_t address)
{
    return address & (((uintptr_t)1 << 48) - 1);
}

static inline bool processor_has_shadow_stack(void)
{
    return false;
}
