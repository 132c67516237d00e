/* Imports a catalog, keeps only its index, and then answers queries. Its RSS stays high: it is fragmented. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PRODUCTS = 90000, QUERIES = 120000, TEXT_BYTES = 900, REPLY_BYTES = 2000, CACHED_REPLIES = 4000 };

static char *texts[PRODUCTS];
static char *keys[PRODUCTS];
static char *cache[CACHED_REPLIES];

static void wait_for_input(int step)
{
    if (step % 1000 == 0)
        nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
}

static void read_product(int id)
{
    char *text = calloc(1, TEXT_BYTES);
    if (!text)
        abort();
    snprintf(text, TEXT_BYTES, "SKU-%08d", id);
    texts[id] = text;
}

static void index_product(int id)
{
    keys[id] = strdup(texts[id]);
    if (!keys[id])
        abort();
}

static void import_catalog(void)
{
    for (int id = 0; id < PRODUCTS; id++) {
        read_product(id);
        index_product(id);
        wait_for_input(id);
    }
    for (int id = 0; id < PRODUCTS; id++)
        free(texts[id]);
}

static size_t answer(int query)
{
    char *reply = calloc(1, REPLY_BYTES);
    if (!reply)
        abort();
    snprintf(reply, REPLY_BYTES, "found %s", keys[query % PRODUCTS]);
    free(cache[query % CACHED_REPLIES]);
    cache[query % CACHED_REPLIES] = reply;
    return strlen(reply);
}

int main(void)
{
    import_catalog();
    size_t sent_bytes = 0;
    for (int query = 0; query < QUERIES; query++) {
        sent_bytes += answer(query);
        wait_for_input(query);
    }
    printf("sent %zu bytes\n", sent_bytes);
    return 0;
}
