// Usage: await_signal READY-FILE. Makes the file, waits for a signal, and prints how many of them came.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    void *volatile block = malloc(4321); /* COUNTED */
    if (argc != 2 || creat(argv[1], 0600) < 0)
        return 2;
    int number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = 30}), count = 1;
    while (sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = 100000000}) > 0)
        count++;
    printf("%d of signal %d\n", count, number);
    free(block);
    return 7;
}
