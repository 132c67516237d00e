// Has a plugin allocate from a second allocator, so that the plugin is in no recorded stack. With an
// argument, it then closes the plugin.
//
// PLUGIN: libplugin.so -DPLUGIN -lmimalloc
// BUILD: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <mimalloc.h>

#ifdef PLUGIN
void *volatile sink;

void work(void)
{
    sink = mi_malloc(100);
}
#else
int main(int argc, char **argv)
{
    (void)argv;
    void *plugin = dlopen("libplugin.so", RTLD_LAZY);
    ((void (*)(void))dlsym(plugin, "work"))();
    return argc > 1 ? dlclose(plugin) : 0;
}
#endif
