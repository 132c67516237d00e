/* The calls that change the address space, for a program that makes them through syscall(). */
#pragma once

#include "preload/unwind/walker.h"

#include <sys/syscall.h>

#define MAPPING_SYSTEM_CALLS(X)                                                                              \
    X(SYS_mmap) X(SYS_munmap) X(SYS_mremap) X(SYS_madvise) X(SYS_brk) X(SYS_shmat) X(SYS_shmdt)

/* Makes and records one of those calls. It takes six words, and returns what syscall() does. */
long mapping_system_call(long number, const long *words, Registers caller);
