// Replaces only the plain operator new and delete. The runtime's other forms must still lead to them.
// NOT WITH: jemalloc or tcmalloc, whose operators clash with these
#include <new>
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

static int made, ended;

void *operator new(size_t size)
{
    made++;
    return static_cast<char *>(keep(malloc(size + 16))) + 16;
}

void operator delete(void *block) noexcept
{
    ended++;
    free(static_cast<char *>(block) - 16);
}

int main()
{
    for (int i = 0; i < 100; i++) {
        operator delete[](keep(operator new[](30)));       /* EXPECT calls=100 bytes=4600 */
        void *block = keep(operator new(8, std::nothrow)); /* EXPECT calls=100 bytes=2400 */
        operator delete[](block, std::nothrow);
    }
    printf("%d made, %d ended\n", made, ended);
}
