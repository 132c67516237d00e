/* Collects steps, and passes them on in bulk. */
#pragma once

#include "analyzer/simulate/steps.h"

#include <stdbool.h>
#include <stddef.h>

/* Returns false once nobody is listening. */
typedef bool StepSink(void *context, const Step *steps, size_t count);

enum { STEP_QUEUE_CAPACITY = 4096 };

typedef struct {
    StepSink *sink;
    void *context;
    bool is_closed;
    size_t count;
    Step steps[STEP_QUEUE_CAPACITY];
} StepQueue;

static inline void step_queue_flush(StepQueue *queue)
{
    queue->is_closed = queue->is_closed || !queue->sink(queue->context, queue->steps, queue->count);
    queue->count = 0;
}

static inline void step_queue_add(StepQueue *queue, StepKind kind, uint32_t index, uint64_t value)
{
    queue->steps[queue->count++] = (Step){kind, index, value};
    if (queue->count == STEP_QUEUE_CAPACITY)
        step_queue_flush(queue);
}
