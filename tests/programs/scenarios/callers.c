/* One constructor makes all blocks. The argument says which of its callers keep theirs. */
#include "scenario.h"

void *volatile kept;

__attribute__((noinline)) static void *make(size_t size)
{
    return FILLED(size); /* MAKE */
}

/* Each path gives a stack of its own, as the parse of a new expression does. */
__attribute__((noinline)) static void descend(unsigned path, int depth)
{
    if (!depth)
        kept = make(20000);
    else if (path & 1)
        descend(path >> 1, depth - 1);
    else
        kept = (descend(path >> 1, depth - 1), NULL);
    __asm__ volatile("" : : "r"(path) : "memory");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    kept = make(40 * MIB); /* TABLE */
    for (unsigned round = 0; round < 100; round++) {
        for (unsigned i = 0; i < 10; i++) {
            free(make(50000)); /* BRIEF */
            if (strchr(mode, '1'))
                kept = make(20000); /* FIRST */
            if (strchr(mode, '2'))
                kept = make(12000); /* SECOND */
            if (strchr(mode, 'n'))
                descend(round * 10 + i, 10);
        }
        serve(1);
    }
    pause_ms(strchr(mode, 'i') ? 1200 : 0);
}
