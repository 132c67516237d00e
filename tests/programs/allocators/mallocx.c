// Uses jemalloc's own entry points, alone and mixed with the standard ones.
// BUILD: -ljemalloc
#include <jemalloc/jemalloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

int main(void)
{
    for (int i = 0; i < 100; i++) {
        char *block = keep(mallocx(30, MALLOCX_ZERO)); /* EXPECT calls=100 bytes=3000 */
        block = keep(rallocx(block, 5000, 0));         /* EXPECT calls=100 bytes=500000 */
        if (block[29] != 0)
            return 1;
        sdallocx(block, 5000, 0);
        block = keep(mallocx(70, MALLOCX_ALIGN(256))); /* EXPECT calls=100 bytes=7000 */
        if ((uintptr_t)block % 256 != 0)
            return 1;
        free(block);
        dallocx(keep(malloc(41)), 0); /* EXPECT calls=100 bytes=4100 */
    }
    puts("all of mallocx works");
    return 0;
}
