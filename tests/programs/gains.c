/* In the phase "late", one line grows, one shrinks, one stays as it is and one replaces its blocks. */
#include <heapprof.h>
#include <stdlib.h>

enum { COUNT = 4000, SIZE = 10000 };

static void *volatile growing[COUNT], *volatile shrinking[COUNT], *volatile steady[COUNT];
static void *volatile replaced[COUNT / 4];

int main(void)
{
    for (int i = 0; i < COUNT; i++) {
        if (i == COUNT / 2)
            heapprof_phase("late");
        growing[i] = malloc(SIZE); /* GROWS */
        free(replaced[i % (COUNT / 4)]);
        replaced[i % (COUNT / 4)] = malloc(SIZE); /* REPLACES */
        if (i < COUNT / 2) {
            shrinking[i] = malloc(SIZE);  /* SHRINKS */
            steady[i] = malloc(SIZE * 3); /* STAYS */
        } else if (i % 2) {
            free(shrinking[i - COUNT / 2]);
        }
    }
    return 0;
}
