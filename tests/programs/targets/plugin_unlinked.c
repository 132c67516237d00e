// Loads a plugin by a relative path, and unlinks it before its first call, as a package upgrade can.
// PLUGIN: libplugin.so -DPLUGIN
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef PLUGIN
void *volatile sink;

void work(void)
{
    free(sink = malloc(3000)); // in the plugin
    sink = NULL;
}
#else
int main(void)
{
    void *plugin = dlopen("./libplugin.so", RTLD_NOW);
    if (!plugin || unlink("libplugin.so") != 0)
        return 1;
    ((void (*)(void))dlsym(plugin, "work"))();
    return 0;
}
#endif
