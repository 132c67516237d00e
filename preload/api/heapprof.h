/*
 * heapprof.h: tell heapprof what a preload cannot see.
 *
 * Include it and build as before; it needs no library and no flag. Unless the program runs under
 * `heapprof run`, `heapprof record` or LD_PRELOAD=libheapprof.so, each macro tests one pointer and does
 * nothing. Any thread may use them, and they keep errno. Define HEAPPROF_DISABLE to compile them away.
 */
#ifndef HEAPPROF_H
#define HEAPPROF_H

#include <stddef.h>

/* A block of your own pool or allocator. Say this after you have it, and before another thread can. */
#define heapprof_note_allocation(block, size) HEAPPROF_SEND_(HEAPPROF_ALLOCATION, block, size)

/* Say this before the block can be handed out again. */
#define heapprof_note_free(block) HEAPPROF_SEND_(HEAPPROF_FREE, block, 0)

/* Say these before and after resizing a block. If that failed, give the old block and its old size. */
#define heapprof_note_resize_start(old_block) HEAPPROF_SEND_(HEAPPROF_RESIZE_START, old_block, 0)
#define heapprof_note_resize_end(block, size) HEAPPROF_SEND_(HEAPPROF_RESIZE_END, block, size)

/* Between these, no thread's allocations are recorded. Frees still are. Pauses do not nest. */
#define heapprof_pause() HEAPPROF_SEND_(HEAPPROF_PAUSE, NULL, 0)
#define heapprof_resume() HEAPPROF_SEND_(HEAPPROF_RESUME, NULL, 0)

/* Starts a phase that `--from` and `--to` can name. The first 256 bytes of the name are kept. */
#define heapprof_phase(name) HEAPPROF_SEND_(HEAPPROF_PHASE, name, 0)

/*
 * Tags what this thread allocates from now on, for `--by tag`. NULL or "" is no tag. The first 127 bytes of
 * the name are copied.
 */
#define heapprof_tag(name) HEAPPROF_SEND_(HEAPPROF_TAG, name, HEAPPROF_TAG_BYTES)

/* A declaration that sets the tag until the end of its block, and then gives the earlier one back. */
#define HEAPPROF_TAG_SCOPE(name) HEAPPROF_TAG_SCOPE_AT_(name, __LINE__)

/* Whether the recorder is loaded. */
#define heapprof_is_loaded() (heapprof_entry_() != NULL)

/*
 * The one function behind the macros. Other languages can look it up with dlsym. The numbers never change,
 * and a recorder ignores those that it does not know.
 */
enum {
    HEAPPROF_ALLOCATION = 1,
    HEAPPROF_FREE = 2,
    HEAPPROF_RESIZE_START = 3,
    HEAPPROF_RESIZE_END = 4,
    HEAPPROF_PAUSE = 5,
    HEAPPROF_RESUME = 6,
    HEAPPROF_PHASE = 7,
    HEAPPROF_TAG = 8,     /* the name ends at a NUL, or after `size` bytes */
    HEAPPROF_SAVE_TAG = 9 /* writes the thread's tag, with a NUL, to the `size` bytes at `pointer` */
};

enum { HEAPPROF_TAG_BYTES = 128 };

#ifdef __cplusplus
extern "C" {
#endif

typedef void HeapprofRequest(int request, const void *pointer, size_t size);

/* A plain weak reference would be fixed to NULL in a program that is not position-independent. */
static __inline__ HeapprofRequest *heapprof_entry_(void)
{
    HeapprofRequest *entry = NULL;
#if defined(HEAPPROF_DISABLE) || !defined(__linux__) || !defined(__LP64__)
#elif defined(__x86_64__)
    __asm__(".weak heapprof_request\n\t"
            "{movq heapprof_request@GOTPCREL(%%rip), %0|mov %0, [rip + heapprof_request@GOTPCREL]}"
            : "=r"(entry));
#elif defined(__aarch64__)
    __asm__(".weak heapprof_request\n\t"
            "adrp %0, :got:heapprof_request\n\t"
            "ldr %0, [%0, :got_lo12:heapprof_request]"
            : "=r"(entry));
#endif
    return entry;
}

#ifdef __cplusplus
}
#endif

/* The empty statement keeps the call from becoming a jump, which would take your line off the stack. */
#define HEAPPROF_SEND_(request, pointer, size)                                                               \
    do {                                                                                                     \
        const void *heapprof_pointer_ = (pointer);                                                           \
        size_t heapprof_size_ = (size);                                                                      \
        if (heapprof_is_loaded()) {                                                                          \
            heapprof_entry_()(request, heapprof_pointer_, heapprof_size_);                                   \
            __asm__ __volatile__("");                                                                        \
        }                                                                                                    \
    } while (0)

static __inline__ char *heapprof_enter_tag_(char *earlier, const char *name)
{
    *earlier = '\0';
    HEAPPROF_SEND_(HEAPPROF_SAVE_TAG, earlier, HEAPPROF_TAG_BYTES);
    heapprof_tag(name);
    return earlier;
}

static __inline__ void heapprof_leave_tag_(char **earlier)
{
    heapprof_tag(*earlier);
}

#define HEAPPROF_TAG_SCOPE_AT_(name, line) HEAPPROF_TAG_SCOPE_NAMED_(name, line)
#define HEAPPROF_TAG_SCOPE_NAMED_(name, line)                                                                \
    char heapprof_earlier_##line[HEAPPROF_TAG_BYTES];                                                        \
    char *heapprof_scope_##line __attribute__((cleanup(heapprof_leave_tag_), unused)) =                      \
        heapprof_enter_tag_(heapprof_earlier_##line, name)

#endif
