// A library has jemalloc inside and exports none of it. The program loads it twice.
// PLUGIN: libplugin.so -DPLUGIN -Wl,--exclude-libs,ALL -l:libjemalloc_pic.a -lm
// BUILD: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <stdlib.h>

void *volatile kept;

#ifdef PLUGIN
__attribute__((constructor)) static void start(void)
{
    for (int i = 0; i < 500; i++)
        free(kept = malloc(40)); /* EXPECT calls=1000 bytes=40000 */
}
#else
int main(void)
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen("libplugin.so", RTLD_NOW);
        if (!plugin || dlclose(plugin))
            return 1;
    }
    return 0;
}
#endif
