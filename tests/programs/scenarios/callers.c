/* One constructor makes all blocks. The argument says which of its callers keep theirs. */
#include "scenario.h"

#include <sys/mman.h>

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

__attribute__((noinline)) static void *map(size_t size)
{
    return touch(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size); /* MAP */
}

/* Frees the rows. With `has_keys`, a few small blocks live on among them. */
static void import(int has_keys)
{
    static void *rows[40000];
    for (size_t i = 0; i < 40000; i++) {
        rows[i] = make(1000); /* ROW */
        if (has_keys ? i % 3 == 0 : i == 39999)
            kept = make(has_keys ? 40 : 1000); /* KEY */
    }
    for (size_t i = 0; i < 40000; i++)
        free(rows[i]);
}

/* The blocks of the loop in main() are too few to cost anything. */
static void churn(void)
{
    for (size_t i = 0; i < 6000000; i++)
        free(make(24)); /* CHURN */
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    kept = make(40 * MIB); /* TABLE */
    if (strchr(mode, 'm'))
        kept = map(40 * MIB); /* POOL */
    if (strpbrk(mode, "fr"))
        import(strchr(mode, 'f') != NULL); /* IMPORT */
    if (strchr(mode, 'c'))
        return churn(), 0;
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
        if (strchr(mode, 'm'))
            kept = map(300 * KIB); /* SEGMENT */
        serve(1);
    }
    pause_ms(strchr(mode, 'i') ? 1200 : 0);
}
