// Does a little of all that makes the recorder call the kernel: a thread, a forked child, and a buffer that
// fills. Its output also shows errno and the lowest free descriptor.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *allocate(void *calls)
{
    errno = EDOM;
    for (long i = 0; i < (long)calls; i++) {
        void *volatile block = malloc(10); /* EXPECT calls=40300 bytes=403000 */
        free(block);
    }
    dprintf(STDOUT_FILENO, "errno %s\n", errno == EDOM ? "kept" : "changed");
    return NULL;
}

int main(void)
{
    allocate((void *)40000);
    pthread_t thread;
    if (pthread_create(&thread, NULL, allocate, (void *)100) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    pid_t child = fork();
    if (child == 0) {
        allocate((void *)200);
        exit(3);
    }
    int status = 0;
    waitpid(child, &status, 0);
    printf("child status %d, next descriptor %d\n", status, dup(STDOUT_FILENO));
    return 0;
}
