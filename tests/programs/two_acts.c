// Usage: two_acts ENDING  Leaks until the file `go` exists, and for a while more. Then it does what ENDING
// says.
#include <heapprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

static void *work(void *unused)
{
    for (int step = 0; step < 60; step += access("go", F_OK) == 0) {
        for (int i = 0; i < 200; i++) {
            sink = malloc(100 + i);
            free(sink);
        }
        sink = memset(malloc(20000), 1, 20000); // LEAKED
        usleep(1000);
    }
    return unused;
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    if (!strcmp(ending, "pause")) {
        heapprof_pause();
        sink = malloc(1 << 20);
        heapprof_resume();
    } else if (!strcmp(ending, "fork")) {
        char *shared = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (fork() == 0)
            work(memset(shared, 1, 8 << 20));
        wait(NULL);
    } else if (!strcmp(ending, "kill")) {
        usleep(150000);
        raise(SIGKILL);
    }
    return 0;
}
