/*
 * Usage: running MODE STOP-FILE. Works in the way that MODE names until the file exists, and then frees what
 * it can. It fails if a wait is interrupted or a write cut short.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

enum { SLOTS = 512, TEXT_BYTES = 4000, TABLE_BLOCKS = 16000, MOST_STEPS = 20000 };

typedef struct Item {
    struct Item *next;
    char text[TEXT_BYTES];
} Item;

static const char *stop_file;
static atomic_int is_stopping;
static _Atomic(Item *) slots[SLOTS];
Item *table[TABLE_BLOCKS];
Item *history;
Item **queue;

static int goes_on(void)
{
    return access(stop_file, F_OK) != 0;
}

APART static Item *item_new(Item *next)
{
    Item *item = malloc(sizeof *item); /* item */
    memset(item->text, 'x', sizeof item->text);
    item->next = next;
    return item;
}

static void items_free(Item *item)
{
    for (Item *next; item; item = next) {
        next = item->next;
        free(item);
    }
}

static void wait_a_moment(int poller)
{
    struct epoll_event event;
    if (epoll_wait(poller, &event, 1, 1) != 0)
        exit(2);
}

/* The newest item, which no scan has indexed yet, is the only way to the others. */
APART static void serve(int is_busy)
{
    int poller = epoll_create1(0);
    Item *volatile kept = NULL;
    for (int step = 0; goes_on(); step++) {
        for (int i = 0; i < 4 && step < MOST_STEPS; i++)
            kept = item_new(kept);
        for (volatile int spin = 0; is_busy && spin < 2000000; spin++)
            continue;
        if (!is_busy)
            wait_a_moment(poller);
    }
    items_free(kept);
}

static void *shuffle(void *number)
{
    for (unsigned seed = (unsigned)(size_t)number; !is_stopping;)
        for (Item *moved = atomic_exchange(&slots[rand_r(&seed) % SLOTS], NULL); moved;)
            moved = atomic_exchange(&slots[rand_r(&seed) % SLOTS], moved);
    return NULL;
}

/* Its reader is slow, so each write blocks halfway. */
static void *write_much(void *pipe_end)
{
    static char bytes[1 << 18];
    while (!is_stopping)
        if (write(*(int *)pipe_end, bytes, sizeof bytes) != sizeof bytes)
            exit(3);
    return NULL;
}

/* Pointers never rest, and none is lost. */
static void juggle(void)
{
    int ends[2];
    int poller = epoll_create1(0);
    pthread_t threads[2];
    if (pipe(ends) != 0)
        exit(1);
    for (int i = 0; i < SLOTS / 2; i++)
        slots[i] = item_new(item_new(NULL));
    pthread_create(&threads[0], NULL, shuffle, NULL);
    pthread_create(&threads[1], NULL, write_much, &ends[1]);
    for (int step = 0; goes_on(); step++) {
        char bytes[1 << 15];
        history = step < MOST_STEPS ? item_new(history) : history;
        if (read(ends[0], bytes, sizeof bytes) <= 0)
            exit(1);
        wait_a_moment(poller);
    }
    exit(0);
}

/* Loads three times, with rests between, and frees nothing. */
static void reload(void)
{
    int poller = epoll_create1(0);
    for (int step = 0; goes_on(); step++) {
        for (int i = 0; i < 1000 && (step == 0 || step == 200 || step == 400); i++)
            table[i] = item_new(NULL);
        void *volatile reply = malloc(100);
        free(reply);
        wait_a_moment(poller);
    }
}

/* The queue's own block is there from the start, and only the items pile up. */
static void enqueue(void)
{
    int poller = epoll_create1(0);
    queue = calloc(1, sizeof *queue); /* queue */
    for (int step = 0; goes_on(); step++) {
        for (int i = 0; i < 4 && step < MOST_STEPS; i++)
            *queue = item_new(*queue);
        wait_a_moment(poller);
    }
}

/* The child prints its private memory in MiB. */
static void share(void)
{
    for (int i = 0; i < TABLE_BLOCKS; i++)
        table[i] = item_new(NULL);
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    for (int i = 0; i < 1000; i++)
        history = item_new(history);
    for (int poller = epoll_create1(0); goes_on();)
        wait_a_moment(poller);
    char line[200];
    FILE *totals = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, totals))
        if (strncmp(line, "Private_Dirty:", 14) == 0)
            printf("%ld\n", strtol(line + 14, NULL, 10) >> 10);
}

int main(int argc, char **argv)
{
    stop_file = argv[argc - 1];
    if (strcmp(argv[1], "juggle") == 0)
        juggle();
    else if (strcmp(argv[1], "reload") == 0)
        reload();
    else if (strcmp(argv[1], "enqueue") == 0)
        enqueue();
    else if (strcmp(argv[1], "share") == 0)
        share();
    else
        serve(strcmp(argv[1], "compute") == 0);
    return 0;
}
