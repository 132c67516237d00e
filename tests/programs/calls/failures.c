// Fails in each of libc's entry points, and prints errno after each. With an argument, it does so between two
// letters on standard input. A marked line says how many calls fail there, and the largest size.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ACCESS = PROT_READ | PROT_WRITE, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };

static volatile size_t huge = 1000000000000000;
static volatile size_t negative = SIZE_MAX;
static volatile size_t half_word = (size_t)1 << 32;
static void *volatile kept;
static char errors[256];
static size_t error_count;

static void note(void *result)
{
    kept = result;
    errors[error_count++] = (char)('A' + errno);
    errno = 0;
}

static void fail_in_heap(void)
{
    void *volatile block = malloc(100);
    void *aligned = NULL;
    /* The sampler then skips small calls, which these must not be taken for. */
    for (int i = 0; i < 100; i++)
        free(kept = malloc(1));
    note(malloc(negative));             // FAILS 1 9223372036854775807
    note(calloc(half_word, half_word)); // FAILS 1 9223372036854775807
    for (size_t i = 0; i < 3; i++)
        note(malloc(huge + i % 2));             // FAILS 3 1000000000000001
    note(calloc(huge, 2));                      // FAILS 1 2000000000000000
    note(realloc(block, huge));                 // FAILS 1 1000000000000000
    note(reallocarray(block, huge, huge));      // FAILS 1 9223372036854775807
    note(reallocarray(block, huge, 3));         // FAILS 1 3000000000000000
    note(memalign(64, huge));                   // FAILS 1 1000000000000000
    note(aligned_alloc(64, huge));              // FAILS 1 1000000000000000
    note(valloc(huge));                         // FAILS 1 1000000000000000
    errno = posix_memalign(&aligned, 64, huge); // FAILS 1 1000000000000000
    note(aligned);
    errno = posix_memalign(&aligned, 4, 100);
    note(aligned);
    note(realloc(block, 0));
}

static void fail_in_mappings(void)
{
    void *page = mmap(NULL, 4096, ACCESS, FLAGS, -1, 0);
    note(mmap(NULL, huge, ACCESS, FLAGS, -1, 0));                      // FAILS 1 1000000000000000
    note((void *)syscall(SYS_mmap, 0L, huge, ACCESS, FLAGS, -1L, 0L)); // FAILS 1 1000000000000000
    note(sbrk((intptr_t)huge));                                        // FAILS 1 1000000000000000
    note(mremap(page, 4096, 100000000000000, MREMAP_MAYMOVE));         // FAILS 1 100000000000000
    note(mmap(NULL, 4096, ACCESS, MAP_PRIVATE, -1, 0));
}

static void say(const char *line)
{
    char letter = 0;
    puts(line);
    fflush(stdout);
    if (read(STDIN_FILENO, &letter, 1) != 1)
        exit(1);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        say("ready");
    errno = 0;
    fail_in_heap();
    fail_in_mappings();
    if (argc > 1)
        say(errors);
    puts(errors);
}
