/* Mappings, futexes and /proc for the player. */
#include "analyzer/simulate/player/system.h"

#include "analyzer/base/proc_file.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void system_fail(const char *reason)
{
    syscall(SYS_write, STDERR_FILENO, reason, strlen(reason));
    _exit(EXIT_FAILURE);
}

/* tcmalloc defines mmap and its kin, and must not take our mappings for the program's. */
void *system_map(void *old, size_t old_bytes, size_t size_bytes)
{
    long address = old ? syscall(SYS_mremap, old, old_bytes, size_bytes, MREMAP_MAYMOVE)
                       : syscall(SYS_mmap, NULL, size_bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (address == -1)
        system_fail("no memory is left for the player's tables");
    madvise((void *)address, size_bytes, MADV_NOHUGEPAGE);
    return (void *)address;
}

uint64_t system_resident_bytes(void *mapping, size_t size_bytes)
{
    unsigned char states[1024];
    size_t page_bytes = (size_t)getpagesize();
    uint64_t pages = 0;
    for (size_t done = 0; done < size_bytes; done += sizeof states * page_bytes) {
        size_t count = (size_bytes - done + page_bytes - 1) / page_bytes;
        count = count < sizeof states ? count : sizeof states;
        if (mincore((char *)mapping + done, count * page_bytes, states) != 0)
            system_fail("the kernel does not tell which pages are resident");
        for (size_t i = 0; i < count; i++)
            pages += states[i] & 1;
    }
    return pages * page_bytes;
}

bool system_wait(atomic_int *word, int value, int seconds)
{
    struct timespec timeout = {.tv_sec = seconds};
    return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, seconds ? &timeout : NULL) == 0 ||
           errno != ETIMEDOUT;
}

void system_wake(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

static const ProcFile *read_status(void)
{
    static ProcFile status;
    if (!proc_file_read(&status, "/proc/self/status"))
        system_fail("/proc/self/status cannot be read");
    return &status;
}

uint32_t system_count_threads(void)
{
    return (uint32_t)proc_file_number(read_status(), "Threads", 0);
}

MemoryReading system_read_memory(void)
{
    static uint64_t last_mark_bytes;
    const ProcFile *status = read_status();
    MemoryReading reading = {proc_file_number(status, "VmRSS", 0), proc_file_number(status, "RssFile", 0), 0};
    /* Where the high-water mark cannot be reset, it is news only when it has risen. */
    uint64_t mark_bytes = proc_file_number(status, "VmHWM", 0);
    reading.high_bytes = mark_bytes > last_mark_bytes ? mark_bytes : reading.rss_bytes;
    last_mark_bytes = proc_file_write("/proc/self/clear_refs", "5") ? 0 : mark_bytes;
    return reading;
}
