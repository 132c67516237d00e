/* x86-64, as processor.h describes it. */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

#define PROCESSOR_AUDIT_ARCH AUDIT_ARCH_X86_64
#define PROCESSOR_IS_PATCHED 1
#define PROCESSOR_VDSO_GETTIME "__vdso_clock_gettime"

#define PROCESSOR_CALL_ON_STACK                                                                              \
    "push %rbp\n"                                                                                            \
    ".cfi_def_cfa_offset 16\n"                                                                               \
    ".cfi_offset %rbp, -16\n"                                                                                \
    "mov %rsp, %rbp\n"                                                                                       \
    ".cfi_def_cfa_register %rbp\n"                                                                           \
    "mov %rdx, %rsp\n"                                                                                       \
    "call *%rsi\n"                                                                                           \
    "leave\n"                                                                                                \
    ".cfi_def_cfa %rsp, 8\n"                                                                                 \
    "ret\n"

#define PROCESSOR_JUMP_BY_TABLE(count, table, function, pointer)                                             \
    "endbr64\n"                                                                                              \
    "cmp $" count ", %edi\n"                                                                                 \
    "jae 1f\n"                                                                                               \
    "mov %edi, %r10d\n"                                                                                      \
    "lea " table "(%rip), %r11\n"                                                                            \
    "cmpb $0, (%r11, %r10)\n"                                                                                \
    "jne " function "\n"                                                                                     \
    "1: jmp *" pointer "(%rip)\n"

enum { REGISTER_BX = 3, REGISTER_FP = 6, REGISTER_SP = 7 };

static inline long processor_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t processor_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* The true rate is hard to come by, and is within a factor of two of this on any current processor. */
static inline uint64_t processor_counts_per_ms(void)
{
    return 2600000;
}

static inline uintptr_t processor_plain_return_address(uintptr_t address)
{
    return address;
}

static inline bool processor_has_shadow_stack(void)
{
    /* rdssp, which is a no-op without one */
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
    return pointer != 0;
}
