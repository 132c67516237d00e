/* What the recorder may count on from the file system that holds the log. */
#pragma once

#include <stdbool.h>

/* All false for a file system that we do not know. */
typedef struct {
    bool has_safe_stores; /* once a page has been claimed, no store to it can raise SIGBUS */
    bool keeps_locks;     /* a lock lasts as long as a mapping made through its descriptor */
    bool has_holes;       /* the unwritten part of a file takes no space */
    bool is_memory;
    bool is_remote;
} Storage;

/* `fd` is a new, empty file in `directory`. */
Storage storage_of(int fd, const char *directory);
