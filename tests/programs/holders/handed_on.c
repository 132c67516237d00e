/*
 * Two threads free each other's blocks, so that each address comes back to both again and again. At the end
 * the table holds 512 blocks of 100 bytes.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { PLACES = 512, ROUNDS = 500000, ROUNDS_PER_REST = 10000 };

void *table[PLACES];

static void *work(void *seed)
{
    unsigned state = (unsigned)(uintptr_t)seed;
    for (int round = 0; round < ROUNDS + PLACES; round++) {
        int place = round < ROUNDS ? rand_r(&state) % PLACES : round - ROUNDS;
        free(__atomic_exchange_n(&table[place], calloc(1, 100), __ATOMIC_SEQ_CST));
        /* The rests leave a core to the companion, which then packs the buffers. */
        if (round % ROUNDS_PER_REST == 0)
            usleep(2000);
    }
    return NULL;
}

int main(void)
{
    pthread_t other;
    if (pthread_create(&other, NULL, work, (void *)1) != 0)
        return 1;
    work((void *)2);
    return pthread_join(other, NULL);
}
