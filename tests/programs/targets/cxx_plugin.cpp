// A program without the C++ runtime loads a plugin that has it. There, operator new must still run the
// new-handler and throw.
// BUILD: -Wl,--as-needed -ldl
// PLUGIN: cxx_part.so -DPLUGIN
// NOT WITH: tcmalloc, which brings the C++ runtime that this program must lack
#include <dlfcn.h>
#include <limits.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
static char *reserve;

static void give_up_reserve()
{
    delete[] reserve;
    std::set_new_handler(nullptr);
}

extern "C" int exhaust(size_t huge)
{
    reserve = static_cast<char *>(keep(new char[19])); /* EXPECT calls=1 bytes=19 */
    std::set_new_handler(give_up_reserve);
    try {
        keep(new char[huge]);
    } catch (const std::bad_alloc &) {
        return keep(new (std::nothrow) char[huge]) == nullptr;
    }
    return 0;
}
#else
int main()
{
    char path[PATH_MAX] = "";
    CHECK(!dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD));
    CHECK(readlink("/proc/self/exe", path, sizeof path - 32) > 0);
    strcpy(strrchr(path, '/') + 1, "cxx_part.so");
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && reinterpret_cast<int (*)(size_t)>(dlsym(plugin, "exhaust"))(size_t(1) << 60));
    puts("the plugin caught bad_alloc");
}
#endif
