// Children exit, exec, and fail to exec, all while their other threads allocate without pause.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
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

static void *churn(void *unused)
{
    for (;;)
        free(keep(realloc(keep(malloc(40)), 3000)));
    return unused;
}

static void child(int way)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 300; i++)
        free(keep(malloc(13))); /* EXPECT calls=3600 bytes=46800 */
    CHECK(execl("/dev/null", "null", (char *)NULL) == -1);
    for (int i = 0; i < 300; i++)
        free(keep(malloc(14))); /* EXPECT calls=3600 bytes=50400 */
    if (way == 0)
        execl("/bin/true", "true", (char *)NULL);
    if (way == 1)
        _exit(0);
    exit(0);
}

int main(void)
{
    for (int i = 0; i < 12; i++) {
        int status;
        pid_t pid = fork();
        if (pid == 0)
            child(i % 3);
        CHECK(waitpid(pid, &status, 0) == pid && status == 0);
    }
    puts("12 children left cleanly");
    return 0;
}
