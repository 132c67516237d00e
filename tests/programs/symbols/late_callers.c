/* A wrapper whose second and third callers come only after many calls from the first. It is run stripped. */
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline, noclone)) static void get(size_t size)
{
    kept = malloc(size);
    if (!kept)
        abort();
}

int main(void)
{
    for (int i = 0; i < 3000; i++) {
        get(1);
        free(kept);
    }
    get(20);
    get(300);
    free(kept);
    return 0;
}
