// Says "ready" and its pid, and then does what each character of its input asks and says
// "done". Its settings are made before the first, and are held to the end.
//   w  serves 100,000 requests, at random sizes, which pack badly
//   l  does that, and leaks 500 blocks of 4,000 bytes meanwhile
//   b  holds 1,000,000 blocks of random sizes
//   g  makes 60,000 blocks of 1,000 bytes, and frees seven in eight
//   f  forks a worker that serves as 'w' does, and waits for it
//   t  starts a thread that makes one call, and then sleeps for good
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SETTINGS = 100,
    SLOTS = 4096,
    REQUESTS = 100000,
    REQUESTS_PER_LEAK = 200,
    BULK = 1000000,
    GAPS = 60000
};

char *settings[SETTINGS];
char *replies[SLOTS];
char *volatile newest;
char **bulk;
char *sessions[GAPS];

static void serve(int leaks)
{
    for (int i = 0; i < REQUESTS; i++) {
        long choice = random();
        free(replies[choice % SLOTS]);
        replies[choice % SLOTS] = malloc(1 + choice / SLOTS % 1000); /* SERVE */
        if (leaks && i % REQUESTS_PER_LEAK == 0)
            newest = memset(malloc(4000), 'a', 4000); /* LEAK */
        if (i % 5000 == 0)
            usleep(500);
    }
}

static void hold_bulk(void)
{
    bulk = malloc(BULK * sizeof *bulk);
    for (int i = 0; i < BULK; i++)
        bulk[i] = malloc(1 + random() % 64); /* BULK */
}

static void leave_gaps(void)
{
    for (int i = 0; i < GAPS; i++)
        sessions[i] = memset(malloc(1000), 's', 1000); /* SESSION */
    for (int i = 0; i < GAPS; i++)
        if (i % 8)
            free(sessions[i]);
}

static void fork_worker(void)
{
    if (fork() == 0) {
        serve(0);
        _exit(0);
    }
    wait(NULL);
}

static void *sleep_on(void *started)
{
    newest = malloc(77); /* IDLE */
    pthread_barrier_wait(started);
    for (;;)
        pause();
}

static void start_sleeper(void)
{
    static pthread_barrier_t started;
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, sleep_on, &started);
    pthread_barrier_wait(&started);
}

int main(void)
{
    for (int i = 0; i < SETTINGS; i++)
        settings[i] = memset(malloc(3000), 's', 3000); /* SETTINGS */
    dprintf(1, "ready %d\n", getpid());
    for (char order; read(0, &order, 1) == 1; dprintf(1, "done\n")) {
        if (order == 'w' || order == 'l')
            serve(order == 'l');
        else if (order == 'b')
            hold_bulk();
        else if (order == 'g')
            leave_gaps();
        else if (order == 'f')
            fork_worker();
        else if (order == 't')
            start_sleeper();
    }
}
