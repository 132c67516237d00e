// Usage: fail_call N NOTE-FILE LIBRARY PROGRAM. Runs the program with the library preloaded, and fails the
// Nth system call that the library's own code makes, in any thread or child. Writes that call's number to the
// file.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_TRACE = 77, SYSCALL_STOP = SIGTRAP | 0x80, LONGEST_RUN_S = 30 };

// Returns the error that a call could really meet, or 0 for one that never fails.
static int error_for(unsigned long long call)
{
    switch (call) {
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigpending:
    case SYS_clock_gettime:
    case SYS_sched_yield:
    case SYS_futex:
    case SYS_close:
    case SYS_exit:
    case SYS_exit_group:
        return 0;
    case SYS_mmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
        return ENOMEM;
    default:
        return EIO;
    }
}

static bool is_in_library(pid_t pid, unsigned long long address, const char *library)
{
    static unsigned long long start, end;
    char line[4352];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = end ? NULL : fopen(line, "r");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, " r-xp ") && strstr(line, library))
            sscanf(line, "%llx-%llx", &start, &end);
    if (maps)
        fclose(maps);
    return address >= start && address < end;
}

static void at_system_call(pid_t pid, long *countdown, char **argv)
{
    struct user_regs_struct registers;
    // On entry, rax holds -ENOSYS. Skipping the call leaves in rax whatever we put there.
    if (ptrace(PTRACE_GETREGS, pid, 0, &registers) != 0 || (long)registers.rax != -ENOSYS)
        return;
    int error = error_for(registers.orig_rax);
    if (!error || !is_in_library(pid, registers.rip, argv[3]) || --*countdown != 0)
        return;
    FILE *note = fopen(argv[2], "w");
    fprintf(note, "%llu\n", registers.orig_rax);
    fclose(note);
    registers.orig_rax = -1ull;
    registers.rax = -(unsigned long long)error;
    ptrace(PTRACE_SETREGS, pid, 0, &registers);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    long countdown = strtol(argv[1], NULL, 10);
    pid_t first = fork();
    if (first == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0)
            _exit(CANNOT_TRACE);
        setenv("LD_PRELOAD", argv[3], 1);
        execv(argv[4], argv + 4);
        _exit(127);
    }
    alarm(LONGEST_RUN_S);
    int status, result = 1;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status)) {
            if (pid == first)
                result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            continue;
        }
        long signal = WSTOPSIG(status);
        if (signal == SYSCALL_STOP)
            at_system_call(pid, &countdown, argv);
        else if (signal == SIGTRAP)
            ptrace(PTRACE_SETOPTIONS, pid, 0,
                   PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_EXITKILL);
        bool is_ours = signal == SYSCALL_STOP || signal == SIGTRAP || signal == SIGSTOP;
        ptrace(PTRACE_SYSCALL, pid, 0, is_ours ? 0 : signal);
    }
    return result;
}
