// Usage: workers PROCESSES MIB MILLISECONDS  Each process touches that much memory over 4 s, drops it, and
// starts again, with no call to the allocator. So the companion never finds one unchanged for long.
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CYCLE_MS = 4000 };

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    long count = atol(argv[1]);
    size_t size = (size_t)atol(argv[2]) << 20;
    long start_ms = now_ms();
    long end_ms = start_ms + atol(argv[3]);
    for (long i = 1; i < count && fork() != 0; i++)
        continue;
    char *block = valloc(size);
    size_t touched = 0;
    for (long ms; block && (ms = now_ms()) < end_ms; usleep(count > 1 ? 500000 : 1000)) {
        size_t wanted = size / CYCLE_MS * (size_t)((ms - start_ms) % CYCLE_MS);
        if (wanted + 4096 < touched) {
            madvise(block, size, MADV_DONTNEED);
            touched = 0;
        }
        for (; touched < wanted; touched += 4096)
            ((volatile char *)block)[touched] = 1;
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
