/* New threads, their stacks and their names. */
#include "preload/record/lane_entry.h"
#include "preload/record/mappings.h"
#include "preload/record/process.h"
#include "preload/record/thread_name.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"

#include <pthread.h>

/* libc keeps a thread's control block in the top page of its stack, or the one below. */
enum { CONTROL_BLOCK_BYTES = 2048 };

/* Returns 0 if the program brought its own stack, which is already a block or a mapping. */
static size_t stack_size_bytes(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    if (!attributes)
        pthread_attr_init(&defaults);
    void *base = NULL;
    size_t size_bytes = 0;
    pthread_attr_getstack(attributes ? attributes : &defaults, &base, &size_bytes);
    if ((uintptr_t)base + size_bytes != 0)
        return 0;
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size_bytes);
    return size_bytes;
}

/* The new thread runs before we learn its handle, so the record gets a time that was taken beforehand. */
static void date_spawn(void)
{
    Lane *lane = lane_enter_now();
    if (lane)
        lane_leave(lane);
}

static void record_spawn(uint64_t handle)
{
    Lane *lane = lane_enter_undated();
    if (!lane)
        return;
    lane_append_record(lane, RECORD_SPAWN, &handle, sizeof handle);
    lane_leave(lane);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                            void *argument)
{
    if (process_prepare())
        process_note_threads();
    size_t size_bytes = pages_round_up(stack_size_bytes(attributes));
    date_spawn();
    int error = REAL(pthread_create)(thread, attributes, start, argument);
    /* The new thread may already have freed the memory that `thread` points to. */
    pthread_t handle = !error && kernel_can_read(thread) ? *thread : 0;
    if (handle)
        record_spawn((uint64_t)handle);
    if (handle && size_bytes) {
        uintptr_t top = pages_round_up((uintptr_t)handle + CONTROL_BLOCK_BYTES);
        record_mapping((MappingRecord){.kind = MAPPING_THREAD_STACK,
                                       .address = top - size_bytes,
                                       .size_bytes = size_bytes},
                       CALLER_REGISTERS);
    }
    return error;
}

EXPORTED int pthread_setname_np(pthread_t thread, const char *name)
{
    /* A thread's CPU clock is made from its tid, which libc offers in no other way. */
    clockid_t clock = 0;
    bool has_clock = pthread_getcpuclockid(thread, &clock) == 0;
    int error = REAL(pthread_setname_np)(thread, name);
    if (!error && has_clock)
        record_thread_name(~(uint32_t)clock >> 3, name);
    return error;
}
