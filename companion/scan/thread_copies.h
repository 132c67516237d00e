/* Copies of the threads' registers, and of the parts of their stacks that are in use. */
#pragma once

#include "companion/scan/root_areas.h"
#include "companion/scan/thread_hold.h"

typedef struct {
    struct user_regs_struct registers; /* 0 where unknown */
    bool has_registers;                /* else it was blocked, and only its call's arguments are known */
    const RootArea *area;              /* in which its stack lies; NULL if that was not copied */
    uint64_t start;                    /* of the part in use */
    uint64_t end;
    uint64_t *words; /* of the pages around that, as a MemoryWindow has them, with their margins */
} ThreadCopy;

/* An array of ThreadCopy that frees their words. */
GArray *thread_copies_new(void);

/* For a thread that is held, or that waits for us. */
void thread_copies_add_still(GArray *copies, const struct user_regs_struct *registers, const RootAreas *areas,
                             ProcessPages *pages);

/*
 * For a process that runs on. A blocked thread is not disturbed. One that only computes is stopped for the
 * copy, if `may_stop`. Any other is left out.
 */
void thread_copies_add_running(GArray *copies, pid_t pid, bool may_stop, const RootAreas *areas,
                               ProcessPages *pages);

MemorySource thread_copy_source(ThreadCopy *copy);

/* Copies the bytes at an address. Those that the copy lacks are left as they are. */
void thread_copy_read(const ThreadCopy *copy, uint64_t address, void *data, size_t size_bytes);
