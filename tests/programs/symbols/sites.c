/* Prints the file address of two calls to an allocator. It is valid as C and as C++. */
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
extern char __executable_start;

__attribute__((noinline)) static void *print_caller(size_t size)
{
    printf("%tx\n", (char *)__builtin_return_address(0) - 1 - &__executable_start);
    return malloc(size);
}

static void *volatile kept;

__attribute__((always_inline)) static inline void runtime_alloc(size_t size)
{
    kept = print_caller(size); /* line 20 */
}

__attribute__((noinline)) void xmalloc(size_t size)
{
    kept = print_caller(size);
}
#ifdef __cplusplus
}
#endif

int main(void)
{
    runtime_alloc(1); /* line 33 */
    xmalloc(2);
    return 0;
}
