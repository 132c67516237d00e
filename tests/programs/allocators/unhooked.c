// Frees a whole heap of mimalloc's at once, which no hook follows. Built with -DLOADER, it has a plugin do
// that. It first waits for the end of standard input.
//
// PLUGIN: libplugin.so -DPLUGIN -lmimalloc
// BUILD: -Wl,-rpath,$ORIGIN -Wl,--no-as-needed -lmimalloc
#include <dlfcn.h>
#include <mimalloc.h>
#include <stdio.h>

#ifndef LOADER
void *volatile sink;

void work(void)
{
    mi_heap_t *heap = mi_heap_new();
    sink = mi_heap_malloc(heap, 100);
    mi_heap_destroy(heap);
}
#endif

#ifndef PLUGIN
int main(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
#ifdef LOADER
    void (*work)(void) = (void (*)(void))dlsym(dlopen("libplugin.so", RTLD_LAZY), "work");
#endif
    work();
    return 0;
}
#endif
