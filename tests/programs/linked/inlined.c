// A stand-in for mimalloc, with its names and its shape. With -DINLINED its fast path is copied into the
// caller, as link-time optimisation does.
#include <stddef.h>
#include <sys/mman.h>

#define APART __attribute__((noipa))
#ifdef INLINED
#define ENTRY __attribute__((always_inline)) inline
#else
#define ENTRY APART
#endif

enum { SEGMENT_BYTES = 1 << 20 };

// NOLINTBEGIN(bugprone-reserved-identifier)
__thread char *_mi_heap_default;
void *mi_malloc(size_t size);

APART char *_mi_os_alloc(void)
{
    char *pages = mmap(NULL, SEGMENT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return madvise(pages, SEGMENT_BYTES, MADV_NORMAL) ? NULL : pages;
}

APART void _mi_malloc_generic(void)
{
    _mi_heap_default = _mi_os_alloc();
}

ENTRY void *mi_malloc(size_t size)
{
    if (!_mi_heap_default)
        _mi_malloc_generic();
    return (_mi_heap_default += size) - size;
}

APART void mi_free(void *block)
{
    _mi_heap_default = block;
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void)
{
    for (int i = 0; i < 1000; i++)
        mi_free(mi_malloc(40));
    return 0;
}
