// Forks in the two ways that skip the handlers of pthread_atfork, with parent and child allocating at once.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(c)                                                                                             \
    do {                                                                                                     \
        if (!(c)) {                                                                                          \
            dprintf(2, "line %d: failed: %s\n", __LINE__, #c);                                               \
            _exit(1);                                                                                        \
        }                                                                                                    \
    } while (0)
static void *keep(void *p)
{
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

int main(void)
{
    for (int i = 0; i < 6; i++) {
        free(keep(malloc(16))); /* EXPECT calls=6 bytes=96 */
        pid_t pid = i % 2 ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        for (int j = 0; j < 10000; j++)
            free(keep(malloc(17))); /* EXPECT calls=120000 bytes=2040000 */
        if (pid == 0)
            _exit(0);
        int status;
        CHECK(waitpid(pid, &status, 0) == pid && status == 0);
    }
    puts("6 children");
    return 0;
}
