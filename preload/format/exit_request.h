/*
 * How a process that exits has its heap read. The companion keeps a FIFO open in the run's directory. The
 * process locks the byte of that FIFO at its ticket, which shows who it is and that it still waits, and
 * writes a request. The companion answers by locking the next byte.
 */
#pragma once

#include <stdint.h>

/* The FIFO's name is a dot, the run's id as 16 hex digits, and this. */
#define EXIT_QUEUE_SUFFIX ".heapprof-exit"

/* The process waits for so long, and as long again for each GiB of its RSS. */
enum { EXIT_WAIT_MS = 2000 };

/* Small enough to be written at once. */
typedef struct {
    uint64_t ticket;         /* even */
    uint64_t return_address; /* these three are of the frame that has saved the thread's other registers */
    uint64_t sp;
    uint64_t fp;
    uint32_t pid; /* these two in its own namespace */
    uint32_t tid;
    char log[984]; /* the log's path within the run's directory */
} ExitRequest;
