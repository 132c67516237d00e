/*
 * Stands between a reader and a pass on a thread that takes turns, and keeps those turns short. New stacks
 * come all through the events of a program such as a compiler, and each needs the turn. So a thread that has
 * it reads on and asks about them all, and its heap takes the events after the turn.
 */
#pragma once

#include "analyzer/load/pass.h"

typedef struct BatchQueue BatchQueue;

/* Borrows both. */
BatchQueue *batch_queue_new(LogReader *reader, Pass *pass);
void batch_queue_free(BatchQueue *queue);

/*
 * Gives what log_reader_next() would, and moves the thread's clock. Each batch must be fed before the next
 * call.
 */
bool batch_queue_next(BatchQueue *queue, Batch *batch);
