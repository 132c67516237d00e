// Allocates without pause on as many threads as its argument says, the first among them, and checks its
// blocks, registers, errno and signal mask as it goes. No thread ever waits, so an attach must catch one in
// flight. With several threads it also starts threads, loads a plugin and forks. SIGTERM ends it.
// PLUGIN: libplugin.so -DPLUGIN
// BUILD: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile kept;

#ifdef PLUGIN
__attribute__((constructor)) static void start(void)
{
    free(kept = malloc(300));
}
#else
enum { SHARED_COUNT = 4096, MAX_THREADS = 16, STEPS_PER_ROUND = 20000 };

static size_t *_Atomic shared[SHARED_COUNT];
static atomic_bool is_ending;

static void require(int is_true, const char *what)
{
    if (!is_true) {
        fprintf(stderr, "busy: %s\n", what);
        abort();
    }
}

static void handle(int number)
{
    if (number == SIGTERM)
        is_ending = 1;
}

/* The sums live in integer and vector registers, and errno is only read. */
static void check_registers(void)
{
    static volatile long count = 20;
    double sum = 0;
    long twin = 0;
    *(volatile int *)&errno = EDOM;
    for (long i = 0; i < count; i++) {
        sum += (double)i;
        twin += i;
    }
    require(sum == (double)twin, "a register has changed");
    require(*(volatile int *)&errno == EDOM, "errno has changed");
}

static void churn(unsigned *seed, int step_count)
{
    for (int step = 0; step < step_count; step++) {
        *seed = *seed * 1664525 + 1013904223;
        size_t count = 2 + (*seed >> 8) % 300;
        size_t *block = step % 2 ? malloc(count * sizeof *block) : calloc(count, sizeof *block);
        block[0] = block[count - 1] = count;
        block = atomic_exchange(&shared[(*seed >> 18) % SHARED_COUNT], block);
        require(!block || block[block[0] - 1] == block[0], "a block has changed");
        free(step % 8 ? block : realloc(block, 4000));
        check_registers();
    }
}

static void *run_briefly(void *seed)
{
    churn(&(unsigned){(unsigned)(size_t)seed}, 200);
    return NULL;
}

static void do_chores(unsigned seed)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_briefly, (void *)(size_t)seed) == 0)
        pthread_detach(thread);
    void *plugin = dlopen("libplugin.so", RTLD_LAZY);
    require(plugin && dlclose(plugin) == 0, "the plugin does not load");
    if (fork() == 0) {
        run_briefly(NULL);
        _exit(0);
    }
    for (int status = 0; waitpid(-1, &status, WNOHANG) > 0;)
        require(status == 0, "a child has failed");
}

static void *run(void *number)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (unsigned seed = (unsigned)(size_t)number; !is_ending;) {
        churn(&seed, STEPS_PER_ROUND);
        pthread_sigmask(SIG_SETMASK, NULL, &mask);
        require(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM), "the signal mask has changed");
        if ((size_t)number == 1)
            do_chores(seed);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    size_t count = strtoul(argv[argc - 1], NULL, 10);
    signal(SIGTERM, handle);
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    for (size_t i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, run, (void *)i);
    puts("ready");
    fflush(stdout);
    run(NULL);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    puts("sound");
    return 0;
}
#endif
