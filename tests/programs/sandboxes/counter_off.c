// Turns the processor's counter off, after which reading it, or the vDSO's clock, raises SIGSEGV. It does so
// with threads running, or with -DEARLY before the recorder starts, or with -DBY_SYSCALL through syscall().
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void turn_off(void)
{
#ifdef BY_SYSCALL
    syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0);
#else
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
#endif
}

#if defined(EARLY) && defined(__x86_64__)
// No hook sees this call.
static void turn_off_unseen(void)
{
    long number = SYS_prctl;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(PR_SET_TSC), "S"(PR_TSC_SIGSEGV)
                     : "rcx", "r11", "memory");
}

__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = turn_off_unseen;
#endif

__attribute__((noinline)) static void *work(void *unused)
{
    for (int i = 0; i < 50000; i++) {
        void *volatile block = malloc(100); /* EXPECT calls=250000 bytes=25000000 */
        free(block);
    }
    return unused;
}

int main(void)
{
    pthread_t before;
    pthread_t after;
    pthread_create(&before, NULL, work, NULL);
    work(NULL);
    turn_off();
    pthread_create(&after, NULL, work, NULL);
    work(NULL);
    pthread_join(before, NULL);
    pthread_join(after, NULL);
    if (fork() == 0) {
        work(NULL);
        exit(0);
    }
    int status = 1;
    wait(&status);
    printf("the child ended with %d\n", status);
    return 0;
}
