// Has an old heap, waits for a letter on standard input, obeys it, and answers with a line.
// PLUGIN: libplugin.so -DPLUGIN
// BUILD: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile kept;

#ifdef PLUGIN
__attribute__((constructor)) static void start(void)
{
    for (int i = 0; i < 7; i++)
        kept = malloc(300); // in the plugin
}
#else
enum { OLD_COUNT = 20000, OLD_BYTES = 2000 };

static void *old_blocks[OLD_COUNT];
static const char *volatile text = "123456789";

static __attribute__((noinline)) void allocate(void)
{
    for (int i = 0; i < 1000; i++) {
        kept = malloc(100); // plain
        free(kept);
        kept = strdup(text); // through libc
    }
}

static __attribute__((noinline)) void allocate_much(void)
{
    for (int i = 0; i < 200000; i++) {
        kept = malloc(1000); // much
        free(kept);
    }
}

static void free_old(void)
{
    for (int i = 0; i < OLD_COUNT; i += 100) {
        free(old_blocks[i]);
        old_blocks[i] = NULL;
    }
}

static __attribute__((noinline)) void *where_calls_go(void)
{
    void *volatile function = (void *)malloc;
    return function;
}

static void obey(char order)
{
    if (order == 'a') {
        allocate();
    } else if (order == 'm') {
        allocate_much();
    } else if (order == 'o') {
        free_old();
    } else if (order == 'p') {
        dlclose(dlopen("libplugin.so", RTLD_NOW));
    } else if (order == 'f' && fork() == 0) {
        allocate();
        _exit(0);
    }
    wait(NULL);
}

int main(void)
{
    for (int i = 0; i < OLD_COUNT; i++)
        old_blocks[i] = memset(malloc(OLD_BYTES), 1, OLD_BYTES);
    kept = memset(malloc(100 << 20), 1, 100 << 20);
    free(kept);
    void *first = where_calls_go();
    for (char order = 's'; order != 'q';) {
        obey(order);
        printf("%s\n", where_calls_go() == first ? "own" : "redirected");
        fflush(stdout);
        if (read(STDIN_FILENO, &order, 1) != 1)
            return 1;
    }
    return 0;
}
#endif
