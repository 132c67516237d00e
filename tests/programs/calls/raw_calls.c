// Makes calls through syscall() that must reach the kernel with no frame of the recorder's beneath them.
#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *frames[32];
static int frame_count;

static void note_stack(int signal_number)
{
    (void)signal_number;
    frame_count = backtrace(frames, 32);
}

int main(void)
{
    note_stack(0);
    signal(SIGUSR1, note_stack);
    long result = syscall(SYS_kill, getpid(), SIGUSR1);
    printf("%ld, with %d frames\n", result, frame_count);
    long numbers[] = {-1, 511, 512, 100000, SYS_munmap, SYS_shmdt, SYS_mmap};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        errno = 0;
        result = syscall(numbers[i], 1L, 0L, 0L, 0L, 0L, 0L);
        printf("%ld, error %d\n", result, errno);
    }
    return 0;
}
