/*
 * libc's syscall(). Programs also call futex, clone and the like through it, some of which must not have a
 * frame of ours beneath them. So the hook is a few instructions that jump on, to libc for any number that we
 * do not watch.
 */
#include "preload/hooks/mmap.h"
#include "preload/hooks/seccomp.h"
#include "preload/sys/real.h"

#include <stdarg.h>
#include <unistd.h>

#define NUMBER_COUNT 512
#define AS_TEXT(number) #number
#define TEXT_OF(macro) AS_TEXT(macro)

#define AS_WATCHED(number) [number] = true,
#define AS_CASE(number) case number:

/* The assembly uses these three, where the compiler does not look. */
#define FOR_ASSEMBLY __attribute__((used)) INTERNAL

FOR_ASSEMBLY long syscall_watched(long number, ...);
FOR_ASSEMBLY const bool syscall_is_watched[NUMBER_COUNT] = {MAPPING_SYSTEM_CALLS(AS_WATCHED)
                                                                SECCOMP_SYSTEM_CALLS(AS_WATCHED)};
FOR_ASSEMBLY long (*syscall_next)(long, ...) = syscall_watched;

static __attribute__((constructor)) void find_next(void)
{
    syscall_next = REAL(syscall);
}

long syscall_watched(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    /* The kernel takes the low half of the number, as the assembly did. */
    switch ((int)number) {
        MAPPING_SYSTEM_CALLS(AS_CASE)
        return mapping_system_call((int)number, words, CALLER_REGISTERS);
        SECCOMP_SYSTEM_CALLS(AS_CASE)
        return seccomp_system_call((int)number, words);
    default:
        /* Another library's constructor has come before ours. */
        find_next();
        return syscall_next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    }
}

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl syscall\n"
        ".type syscall, %function\n"
        "syscall:\n"
        ".cfi_startproc\n" PROCESSOR_JUMP_BY_TABLE(TEXT_OF(NUMBER_COUNT), "syscall_is_watched",
                                                   "syscall_watched",
                                                   "syscall_next") ".cfi_endproc\n"
                                                                   ".size syscall, . - syscall\n"
                                                                   ".popsection");
