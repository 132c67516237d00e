// Loads a plugin with RTLD_DEEPBIND, so that it looks in the C library first. Blocks cross both ways.
// PLUGIN: deep_part.so -DPLUGIN
// NOT WITH: jemalloc or tcmalloc, since the plugin would mix their blocks with glibc's
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(c)                                                                                             \
    do {                                                                                                     \
        if (!(c)) {                                                                                          \
            dprintf(2, "line %d: failed: %s\n", __LINE__, #c);                                               \
            _exit(1);                                                                                        \
        }                                                                                                    \
    } while (0)
static void *keep(void *p)
{
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

#ifdef PLUGIN
void *swap(void *p)
{
    free(p);
    return keep(malloc(92)); /* EXPECT calls=10 bytes=920 */
}
#else
int main(void)
{
    void *lib = dlopen("$ORIGIN/deep_part.so", RTLD_NOW | RTLD_DEEPBIND);
    CHECK(lib);
    void *(*swap)(void *) = (void *(*)(void *))dlsym(lib, "swap");
    for (int i = 0; i < 10; i++) {
        void *p = keep(malloc(930)); /* EXPECT calls=10 bytes=9300 */
        free(swap(p));
    }
    return 0;
}
#endif
