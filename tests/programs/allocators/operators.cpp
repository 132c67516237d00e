// Uses every form of new and delete. Each allocator routes them to malloc, or past it, in its own way.
#include <cstdio>
#include <new>

static void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

int main()
{
    const std::align_val_t wide{64};
    const std::nothrow_t &quiet = std::nothrow;
    for (int i = 0; i < 100; i++) {
        operator delete(keep(operator new(10)));                           /* EXPECT calls=100 bytes=1000 */
        operator delete(keep(operator new(11)), 11);                       /* EXPECT calls=100 bytes=1100 */
        operator delete(keep(operator new(12, quiet)), quiet);             /* EXPECT calls=100 bytes=1200 */
        operator delete(keep(operator new(70, wide)), wide);               /* EXPECT calls=100 bytes=7000 */
        operator delete(keep(operator new(71, wide)), 71, wide);           /* EXPECT calls=100 bytes=7100 */
        operator delete(keep(operator new(72, wide, quiet)), wide, quiet); /* EXPECT calls=100 bytes=7200 */
    }
    for (int i = 0; i < 10; i++) {
        operator delete[](keep(operator new[](20)));                           /* EXPECT calls=10 bytes=200 */
        operator delete[](keep(operator new[](21)), 21);                       /* EXPECT calls=10 bytes=210 */
        operator delete[](keep(operator new[](22, quiet)), quiet);             /* EXPECT calls=10 bytes=220 */
        operator delete[](keep(operator new[](80, wide)), wide);               /* EXPECT calls=10 bytes=800 */
        operator delete[](keep(operator new[](81, wide)), 81, wide);           /* EXPECT calls=10 bytes=810 */
        operator delete[](keep(operator new[](82, wide, quiet)), wide, quiet); /* EXPECT calls=10 bytes=820 */
    }
    std::puts("all operators work");
}
