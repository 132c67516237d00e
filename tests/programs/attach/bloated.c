// Makes about 70 MiB, in a thread if it has a second argument, frees what the first says, and waits. On 'f'
// it fills its heap again, and on 'w' it does a little work. On another letter it calls malloc_trim, and says
// by how many bytes that lowered its RSS.
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 80000, LARGE_BYTES = 900, SMALL_BYTES = 40, KEPT_ONE_IN = 4 };

char *volatile large[COUNT], *volatile small[COUNT], *volatile last, *volatile brief;

static void fill(void)
{
    for (int i = 0; i < COUNT; i++) {
        large[i] = memset(malloc(LARGE_BYTES), 'l', LARGE_BYTES); // LARGE
        small[i] = memset(malloc(SMALL_BYTES), 's', SMALL_BYTES); // SMALL
    }
    last = malloc(2000);
}

// In "fast", the small blocks go to a fast bin, where they look as if they were still in use. In "thin",
// some large ones stay.
static void *bloat(void *kind)
{
    fill();
    for (int i = 0; i < COUNT && strcmp(kind, "live") != 0; i++) {
        if (strcmp(kind, "thin") != 0 || i % KEPT_ONE_IN)
            free(large[i]);
        if (strcmp(kind, "fast") == 0)
            free(small[i]);
    }
    return NULL;
}

static void work(void)
{
    for (int i = 0; i < 100; i++)
        free(brief = malloc(3000));
}

static long rss_bytes(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(file);
    return pages * getpagesize();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    long fall_bytes = 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc > 2 && pthread_create(&thread, NULL, bloat, argv[1]) == 0)
        pthread_join(thread, NULL);
    else
        bloat(argv[1]);
    for (char order; printf("%ld\n", fall_bytes) && read(STDIN_FILENO, &order, 1) == 1;) {
        fall_bytes = rss_bytes();
        if (order == 'f')
            fill();
        else if (order == 'w')
            work();
        else
            malloc_trim(0);
        fall_bytes -= rss_bytes();
    }
    return 0;
}
