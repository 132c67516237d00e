/* Copies batches while the thread has the turn, and else hands them straight on. */
#include "analyzer/load/batch_queue.h"

#include "analyzer/base/turns.h"

enum {
    MOST_BATCHES = 256,
    MOST_EVENTS = 32 << 10,
    LEAST_EVENTS = 2048, /* for fewer, handing the turn over costs more than it gains */
};

typedef struct {
    Batch batches[MOST_BATCHES];
    Event events[MOST_EVENTS];
} Copies;

struct BatchQueue {
    LogReader *reader;
    Pass *pass;
    uint64_t work; /* that the clock has not counted */
    uint32_t count;
    uint32_t given_count;
    Copies *copies; /* NULL while the thread goes without turns, as a worker that has warmed up does */
};

BatchQueue *batch_queue_new(LogReader *reader, Pass *pass)
{
    BatchQueue *queue = g_new0(BatchQueue, 1);
    queue->reader = reader;
    queue->pass = pass;
    return queue;
}

void batch_queue_free(BatchQueue *queue)
{
    g_free(queue->copies);
    g_free(queue);
}

static bool read_batch(BatchQueue *queue, Batch *batch)
{
    if (!log_reader_next(queue->reader, batch))
        return false;
    queue->work += batch->kind == BATCH_EVENTS ? batch->event_count : 1;
    return true;
}

/* A batch that stays in the reader's memory must be the last. So must any where a range could end. */
static void fill(BatchQueue *queue)
{
    bool may_read_on = time_range_is_whole(&queue->pass->context->range);
    size_t event_count = 0;
    Copies *copies = queue->copies = queue->copies ?: g_new(Copies, 1);
    queue->count = queue->given_count = 0;
    while (queue->count < MOST_BATCHES && read_batch(queue, &copies->batches[queue->count])) {
        Batch *batch = &copies->batches[queue->count++];
        if (!may_read_on || (batch->kind != BATCH_EVENTS && batch->kind != BATCH_TIMING))
            break;
        if (batch->kind == BATCH_EVENTS)
            pass_foresee(queue->pass, batch);
        size_t new_count = batch->kind == BATCH_EVENTS ? batch->event_count : 0;
        if (batch->tag || event_count + new_count > MOST_EVENTS ||
            (queue->work >= LEAST_EVENTS && log_reader_is_between_chunks(queue->reader)))
            break;
        if (new_count)
            batch->events = memcpy(copies->events + event_count, batch->events, new_count * sizeof(Event));
        event_count += new_count;
    }
}

bool batch_queue_next(BatchQueue *queue, Batch *batch)
{
    if (queue->given_count == queue->count) {
        bool has_turn = !turn_is_lacking;
        if (has_turn)
            fill(queue);
        else if (queue->work >= MOST_EVENTS)
            g_clear_pointer(&queue->copies, g_free);
        if (queue->work >= (has_turn ? LEAST_EVENTS : MOST_EVENTS)) {
            turn_pass(queue->work);
            queue->work = 0;
        }
    }
    if (queue->given_count == queue->count)
        return read_batch(queue, batch);
    *batch = queue->copies->batches[queue->given_count++];
    return true;
}
