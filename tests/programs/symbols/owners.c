/* Calls that reach the allocator through wrappers and system libraries. */
// BUILD: -lz
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#define APART __attribute__((noinline, noclone))

static void *volatile kept;

APART static void *xmalloc(size_t size)
{
    return kept = malloc(size); /* IN_XMALLOC */
}

APART static void *pool_get(size_t size)
{
    return kept = calloc(1, size); /* IN_POOL */
}

int main(void)
{
    kept = xmalloc(111);        /* CALLS_XMALLOC */
    kept = pool_get(222);       /* CALLS_POOL */
    DIR *folder = opendir("/"); /* OPENDIR */
    if (folder)
        closedir(folder);
    z_stream stream = {0};
    if (deflateInit(&stream, 1) != Z_OK) /* ZLIB */
        return 1;
    return deflateEnd(&stream);
}
