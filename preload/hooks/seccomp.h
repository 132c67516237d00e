/* The calls that can enter a sandbox, for a program that makes them through syscall(). */
#pragma once

#include <sys/syscall.h>

#define SECCOMP_SYSTEM_CALLS(X) X(SYS_prctl) X(SYS_seccomp)

/* Makes one of those calls. It takes six words, and returns what syscall() does. */
long seccomp_system_call(long number, const long *words);
