/* A deterministic program for diff and check, whose tests edit copies of it. It takes a count. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static void *volatile kept;

APART static void parse(long count)
{
    for (long i = 0; i < count; i++) {
        kept = malloc(100);
        free(kept);
    }
}

/* Two lines of the same text. */
APART static void twins(void)
{
    size_t size = 16;
    for (int i = 0; i < 30; i++) {
        kept = calloc(1, size);
        free(kept);
    }
    size = 48;
    for (int i = 0; i < 60; i++) {
        kept = calloc(1, size);
        free(kept);
    }
}

APART static void load_settings(void)
{
    kept = malloc(777);
}

int main(int argc, char **argv)
{
    puts("ready");
    parse(argc > 1 ? strtol(argv[1], NULL, 10) : 907);
    twins();
    void *table = kept = malloc(1 << 16);
    load_settings();
    free(table);
    if (argc > 2)
        abort();
    return 0;
}
