// Imports names that look like an allocator's and are not: a weak one that nothing defines, and a library's.
//
// PLUGIN: liblookalike.so -DPLUGIN
#include <stdlib.h>

#ifdef PLUGIN
int mi_new_table(void)
{
    return 0;
}
#else
__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) int mi_new_table(void);

void *volatile sink;

int main(void)
{
    free(sink = mallocx ? mallocx(10, 0) : malloc(10)); /* EXPECT calls=1 bytes=10 */
    return mi_new_table();
}
#endif
