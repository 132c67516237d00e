// Makes 400,000 calls of each of three entry points that call others inside mimalloc.
// BUILD: -lmimalloc -fno-builtin
#include <mimalloc.h>
#include <string.h>

static void *volatile sink;

int main(void)
{
    for (int i = 0; i < 400000; i++) {
        mi_free(sink = mi_aligned_alloc(64, 64));  // aligned
        mi_free(sink = mi_new_n(8, 8));            // new
        mi_free(sink = strdup("sixteen bytes..")); // copy
    }
    return 0;
}
