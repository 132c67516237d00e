/* Turns a process's log into steps for the player. They stream: memory follows the live blocks. */
#pragma once

#include "analyzer/simulate/step_queue.h"
#include "analyzer/simulate/subject.h"

typedef struct {
    StepSink *sink;
    void (*progress)(void *context, double share);
    void *context; /* of both */
} ScriptListener;

typedef struct {
    uint64_t calls;
    uint64_t reported_calls; /* made through heapprof.h, and left out */
    uint32_t threads;        /* that called the allocator */
} ScriptTotals;

/* Fails only if more blocks are live than there are slots. */
bool script_write(const Subject *subject, const ScriptListener *listener, ScriptTotals *totals,
                  GError **error);
