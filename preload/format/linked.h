/* What a log says of the allocators that are linked into its modules. */
#pragma once

#include <stdint.h>

/* In every state but the first, its code is untouched and its calls are unseen. */
typedef enum {
    LINKED_RECORDED,
    LINKED_UNEXAMINED, /* the module may hold one, but none was found by its symbols; it has no strings */
    LINKED_IMMOVABLE,  /* an entry point's code is not understood, or cannot be moved */
    LINKED_UNKNOWN_ENTRY,
    LINKED_NOT_WRITABLE,
    LINKED_NO_ROOM,
    LINKED_OTHER_PROCESSOR,
    LINKED_NOT_STOPPED, /* other threads could have been in its code */
} LinkedState;

enum {
    LINKED_SERVES_MALLOC = 1,
    LINKED_AFTER_PREINIT =
        2, /* the program has a .preinit_array, which ran before the allocator was patched */
};

/*
 * The payload of CHUNK_LINKED. Then NUL-ended strings: the allocator, its version, the prefix that it was
 * built with, and the function that stood in the way.
 */
typedef struct {
    uint32_t id; /* from the same count as the modules' */
    uint32_t module;
    uint32_t state; /* LinkedState */
    uint32_t flags;
} LinkedPayload;

/* RECORD_LINKED_CALLER: this stack's innermost frame calls that allocator. It precedes the first call. */
typedef struct {
    uint32_t stack;
    uint32_t id;
} LinkedCallerRecord;
