// A plugin first touches its thread-local storage through a TLS descriptor, so the loader calls malloc. Since
// glibc 2.40 the loader's frame there has its address in rbx. A frame of our own has too, for older releases.
// PLUGIN: libplugin.so -DPLUGIN -mtls-dialect=gnu2
// BUILD: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <stdlib.h>

#ifdef PLUGIN
/* Too large for the room that the loader keeps beside the program's own. */
static __thread char storage[100000];

char *touch(void)
{
    return storage;
}
#else
void *volatile sink;

__attribute__((used)) static void allocate(void)
{
    __asm__ volatile("" ::: "rbx");
    free(sink = malloc(50));
}

void call_from_aligned_frame(void);
__asm__(".text\n"
        "call_from_aligned_frame:\n"
        ".cfi_startproc\n"
        "push %rbx\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx\n"
        ".cfi_def_cfa_register %rbx\n"
        "and $-256, %rsp\n"
        "call allocate\n"
        "mov %rbx, %rsp\n"
        "pop %rbx\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n");

__attribute__((noinline)) static void call_deeper(void)
{
    call_from_aligned_frame(); /* EXPECT calls=10 bytes=500 */
    sink = NULL;
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        call_from_aligned_frame(); /* EXPECT calls=10 bytes=500 */
        call_deeper();
    }
    char *(*touch)(void) = (char *(*)(void))dlsym(dlopen("libplugin.so", RTLD_NOW), "touch");
    sink = touch(); // first touch
    return 0;
}
#endif
