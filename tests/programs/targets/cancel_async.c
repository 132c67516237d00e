// Threads are cancelled asynchronously in an allocation loop. Their cleanup handlers and destructors
// allocate.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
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

static pthread_key_t key;
static sem_t ready;
static void cleanup(void *a)
{
    (void)a;
    free(keep(malloc(300))); /* EXPECT calls=60 bytes=18000 */
}
static void destroy(void *a)
{
    (void)a;
    free(keep(malloc(400))); /* EXPECT calls=60 bytes=24000 */
}
static void *work(void *a)
{
    pthread_setspecific(key, &key);
    free(keep(malloc(20)));
    pthread_cleanup_push(cleanup, NULL);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&ready);
    /* A product that overflows is refused before any lock that a cancellation could leave held. */
    for (volatile size_t huge = (size_t)-1;;)
        keep(calloc(huge, huge));
    pthread_cleanup_pop(0);
    return a;
}
int main(void)
{
    pthread_key_create(&key, destroy);
    sem_init(&ready, 0, 0);
    for (int i = 0; i < 60; i++) {
        pthread_t t;
        void *r;
        CHECK(!pthread_create(&t, NULL, work, NULL));
        sem_wait(&ready);
        usleep(300);
        pthread_cancel(t);
        pthread_join(t, &r);
        CHECK(r == PTHREAD_CANCELED);
    }
    return 0;
}
