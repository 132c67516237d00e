// Usage: scatter CALLS. Replaces random blocks with others of random size, which makes a log that packs
// badly.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { POOL = 4096 };

int main(int argc, char **argv)
{
    static void *volatile pool[POOL];
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    uint64_t state = 1;
    for (long i = 0; i < calls; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        free(pool[(state >> 33) % POOL]);
        pool[(state >> 33) % POOL] = malloc(1 + (state >> 54)); /* COUNTED */
    }
    printf("made %ld calls\n", calls);
    return 0;
}
