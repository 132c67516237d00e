// Asks for alignments in each standard way. A marked line says how many calls do, and the greatest.
#include <cstdlib>
#include <malloc.h>

struct alignas(256) Wide {
    char bytes[256];
};

static void *volatile kept;

// Both calls are jumps, so aligned and plain blocks come from one stack.
static __attribute__((noinline)) void *either(std::size_t alignment)
{
    return alignment ? aligned_alloc(alignment, 1024) : std::malloc(1024);
}

int main()
{
    static volatile int rounds = 100000;
    void *block = nullptr;
    for (int i = 0; i < rounds; i++)
        std::free(kept = either(i % 4 ? 0 : i % 8 ? 32 : 1024)); // ALIGNED 25000 1024
    kept = memalign(64, 100);                                    // ALIGNED 1 64
    int error = posix_memalign(&block, 128, 100);                // ALIGNED 1 128
    kept = block;
    error |= posix_memalign(&block, 8, 100);
    kept = block;
    kept = valloc(100); // ALIGNED 1 4096
    kept = new Wide;    // ALIGNED 1 256
    kept = new char[100];
    return error;
}
