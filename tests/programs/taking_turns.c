// The main thread is busy alone for a while, and then holds a block just long enough for a sleeping thread to
// hold one too. Both wait for the other without a call, so only their ticks can show that the two overlapped.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALONE_CALLS = 300000, BLOCK_BYTES = 10000000 };

static atomic_int turn;
static void *volatile blocks[2];

static void await_turn(int wanted)
{
    while (turn != wanted)
        usleep(20);
}

static void *join_in(void *unused)
{
    free(blocks[1] = malloc(1));
    turn = 1;
    await_turn(2);
    free(blocks[1] = malloc(BLOCK_BYTES));
    turn = 3;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, join_in, NULL);
    await_turn(1);
    for (int i = 0; i < ALONE_CALLS; i++)
        free(blocks[0] = malloc(24));
    blocks[0] = malloc(BLOCK_BYTES);
    turn = 2;
    await_turn(3);
    free(blocks[0]);
    return pthread_join(thread, NULL);
}
