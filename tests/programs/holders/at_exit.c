/* Ends with blocks in every kind of root, and with some that are lost. Each size belongs to one line. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

typedef struct Node {
    struct Node *next;
    struct Node *previous;
    char *text;
} Node;

typedef struct {
    long count;
    struct {
        Node *first;
    } queue;
    char *spare;
} Server;

Server *server;
Node *head;
Node *tail;
char *inside;
uintptr_t tagged;
uintptr_t boxed;
__thread char *volatile of_thread;
static pthread_barrier_t barrier;

APART static void *filled(void *block, size_t size)
{
    memset(block, 'x', size);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

#define BLOCK(size) filled(malloc(size), size)

/* Leaves no pointer in the part of the stack that later calls will use, or in a register. */
APART static void wipe(void)
{
    char space[32 << 10];
    filled(space, sizeof space);
    free(BLOCK(1));
}

APART static void fill_statics(void)
{
    server = calloc(1, sizeof *server); /* server */
    for (int i = 0; i < 1000; i++) {
        Node *node = calloc(1, sizeof *node); /* queue node */
        *node = (Node){server->queue.first, NULL, BLOCK(100)};
        server->queue.first = node;
    }
    for (int i = 0; i < 100; i++) {
        Node *node = calloc(1, sizeof *node); /* node between head and tail */
        *(tail ? &tail->next : &head) = node;
        node->previous = tail;
        tail = node;
    }
    inside = (char *)BLOCK(2001) + 1000;
    tagged = (uintptr_t)BLOCK(2002) | 3;
    boxed = (uintptr_t)BLOCK(2003) | (uintptr_t)0xfff8 << 48;
    of_thread = BLOCK(2004);
}

APART static void map_pool(void)
{
    char **pool = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pool[7] = BLOCK(5005);
}

APART static void lose_trees(void)
{
    for (int i = 0; i < 50; i++) {
        Node *top = calloc(1, sizeof *top); /* lost head */
        top->text = BLOCK(1000);            /* lost text */
        __asm__ volatile("" : : "r"(top) : "memory");
    }
}

APART static void lose_cycles(void)
{
    for (int i = 0; i < 20; i++) {
        Node *one = calloc(1, sizeof *one);     /* first of a cycle */
        Node *other = calloc(1, sizeof *other); /* second of a cycle */
        *one = (Node){other, NULL, BLOCK(500)};
        other->next = one;
        __asm__ volatile("" : : "r"(one) : "memory");
    }
}

APART static void lose_in_free_memory(void)
{
    char **box = calloc(64, sizeof *box);
    box[40] = BLOCK(3001); /* only in free memory */
    __asm__ volatile("" : : "r"(box) : "memory");
    free(box);
}

static void *end_early(void *unused)
{
    lose_in_free_memory();
    char *volatile local = BLOCK(3002); /* only on a stack that has ended */
    of_thread = BLOCK(3003);            /* only in a thread-local that has ended */
    (void)local;
    return unused;
}

static void *wait_for_ever(void *borrowed)
{
    char *volatile local = BLOCK(6006);
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, BLOCK(6007));
    pthread_barrier_wait(&barrier);
    while (local)
        pause();
    return borrowed;
}

APART static void leave(void)
{
    char *local = BLOCK(7007);
    Node *volatile walker = server->queue.first->next;
    pthread_barrier_wait(&barrier);
    wipe();
    void (*volatile end)(int) = exit;
    end(0);
    filled(local, (size_t)walker);
}

/* The child's block is known only to one that it inherited. */
static void fork_child(void)
{
    if (fork() == 0) {
        server->spare = BLOCK(8008);
        lose_trees();
        wipe();
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 2);
    fill_statics();
    if (argc > 1)
        fork_child();
    map_pool();
    lose_trees();
    lose_cycles();
    char *volatile lent = BLOCK(9009);
    pthread_create(&threads[0], NULL, wait_for_ever, lent);
    pthread_create(&threads[1], NULL, end_early, NULL);
    pthread_join(threads[1], NULL);
    wipe();
    leave();
}
