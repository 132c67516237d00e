/*
 * Whether a process has kept awake since its start: on a processor, waiting for one, or held up by a disk or
 * by a lock of the kernel's. Reading its memory makes it wait for such a lock, and its count of waits cannot
 * tell that from waiting for work.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* All zeroes before the first look. Times are the process's age. */
typedef struct {
    uint64_t looked_ns;
    pid_t awake_tid;    /* at that look; 0 if no thread was found awake */
    uint64_t gap_count; /* between two looks that both found one */
    uint64_t awake_ns;  /* the sum of those gaps, and of the others */
    uint64_t asleep_ns;
} Wakefulness;

/* Once the process has slept for longer than it was awake, this stops counting, and costs nothing. */
void wakefulness_look(Wakefulness *wakefulness, pid_t pid, uint64_t age_ns);

/* An estimate that errs low. It is 0 while so few looks may be chance. */
uint32_t wakefulness_awake_ms(const Wakefulness *wakefulness);
