/*
 * heapprof-player: makes the allocator calls that `heapprof replay` sends to its standard input, and answers
 * with the RSS that they led to. Its one argument is the nanoseconds between calls of malloc_trim, or 0.
 */
#include "analyzer/base/proc_file.h"
#include "analyzer/simulate/player/clock.h"
#include "analyzer/simulate/player/system.h"
#include "analyzer/simulate/player/threads.h"
#include "analyzer/simulate/steps.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { INPUT_STEPS = 8192, FIRST_SLOTS = 1 << 16 };

/* All of this belongs to the thread whose turn it is. */
static Step input[INPUT_STEPS];
static size_t input_bytes;
static size_t next_step;
static char **slots;
static size_t slot_count;
static size_t page_bytes;
static uint64_t touch_offset;
static uint64_t next_alignment; /* 0 for malloc */
static uint64_t trim_interval_ns;
static uint64_t next_trim_ns;
static uint64_t last_outside_bytes;
static PlayerAnswer answer;

/* Returns false at the end of the input. */
static bool read_steps(void)
{
    input_bytes -= next_step * sizeof(Step);
    memmove(input, input + next_step, input_bytes);
    next_step = 0;
    while (input_bytes < sizeof(Step)) {
        ssize_t length = read(STDIN_FILENO, (char *)input + input_bytes, sizeof input - input_bytes);
        if (length > 0)
            input_bytes += (size_t)length;
        else if (length == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void touch(volatile char *start, uint64_t size_bytes)
{
    for (uint64_t offset = 0; offset < size_bytes; offset += page_bytes)
        start[offset] = 1;
    if (size_bytes)
        start[size_bytes - 1] = 1;
}

static void *allocate(uint64_t size_bytes)
{
    if (!next_alignment)
        return malloc(size_bytes);
    void *block = NULL;
    int error = posix_memalign(&block, MAX(next_alignment, sizeof block), size_bytes);
    next_alignment = 0;
    return error ? NULL : block;
}

static void keep_block(uint32_t slot, char *block, uint64_t size_bytes)
{
    if (!block && size_bytes)
        system_fail("an allocation failed for want of memory");
    for (; slot >= slot_count; slot_count *= 2)
        slots = system_map((void *)slots, slot_count * sizeof *slots, 2 * slot_count * sizeof *slots);
    slots[slot] = block;
    if (size_bytes < STEP_LARGE_BYTES)
        touch(block, size_bytes);
}

/* One trim does for all that fall due in a pause. */
static void pass_time(uint64_t time_ns)
{
    clock_advance(time_ns);
    if (trim_interval_ns && time_ns >= next_trim_ns) {
        malloc_trim(0);
        next_trim_ns = time_ns - time_ns % trim_interval_ns + trim_interval_ns;
    }
}

static void measure(uint64_t outside_bytes, bool is_late)
{
    uint64_t own_bytes =
        system_resident_bytes((void *)slots, slot_count * sizeof *slots) + threads_resident_bytes();
    MemoryReading reading = system_read_memory();
    uint64_t now_bytes = reading.rss_bytes - MIN(reading.rss_bytes, own_bytes) + outside_bytes;
    /* The heap's high point lay somewhere between two readings, so count only what was outside at both. */
    uint64_t high_bytes =
        reading.high_bytes - MIN(reading.high_bytes, own_bytes) + MIN(outside_bytes, last_outside_bytes);
    last_outside_bytes = outside_bytes;
    answer.peak_rss_bytes = MAX(answer.peak_rss_bytes, MAX(now_bytes, high_bytes));
    answer.file_bytes = reading.file_bytes;
    if (is_late)
        answer.late_rss_bytes = now_bytes;
}

static bool is_malloc_replaced(void)
{
    Dl_info allocator;
    Dl_info libc;
    return dladdr(dlsym(RTLD_DEFAULT, "malloc"), &allocator) && dladdr(gnu_get_libc_version(), &libc) &&
           allocator.dli_fbase != libc.dli_fbase;
}

static _Noreturn void finish(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    answer.page_faults = (uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt;
    answer.is_malloc_replaced = is_malloc_replaced();
    _exit(write(STDIN_FILENO, &answer, sizeof answer) == sizeof answer ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Returns false if the calling thread is to end. */
static bool take_step(Step step)
{
    switch ((StepKind)step.kind) {
    case STEP_ALLOCATE:
        keep_block(step.index, allocate(step.value), step.value);
        break;
    case STEP_REALLOCATE:
        keep_block(step.index, realloc(slots[step.index], step.value), step.value);
        break;
    case STEP_ALIGN:
        next_alignment = step.value;
        break;
    case STEP_FREE:
        free(slots[step.index]);
        break;
    case STEP_SEEK:
        touch_offset = step.value;
        break;
    case STEP_TOUCH:
        touch(slots[step.index] + touch_offset, step.value);
        break;
    case STEP_THREAD:
        return threads_hand_over(step.index);
    case STEP_END_THREAD:
        threads_end(step.index);
        break;
    case STEP_CLOCK:
        pass_time(step.value);
        break;
    case STEP_MEASURE:
        measure(step.value, step.index);
        break;
    }
    return true;
}

static void play(void)
{
    do
        if (next_step == input_bytes / sizeof(Step) && !read_steps())
            finish();
    while (take_step(input[next_step++]));
}

int main(int argc, char **argv)
{
    char *end = NULL;
    if (argc == 2)
        next_trim_ns = trim_interval_ns = strtoull(argv[1], &end, 10);
    if (!end || *end)
        system_fail("heapprof-player is a part of 'heapprof replay'; run that instead\n");
    /* The player is the first to go if the machine runs out of memory. */
    proc_file_write("/proc/self/oom_score_adj", "1000");
    page_bytes = (size_t)getpagesize();
    /* Resident from the start, the buffer is a part of what an idle player measures. */
    touch((char *)input, sizeof input);
    slot_count = FIRST_SLOTS;
    slots = system_map(NULL, 0, slot_count * sizeof *slots);
    threads_start(play);
    clock_advance(0);
    play();
    return EXIT_FAILURE;
}
