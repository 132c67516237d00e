/* The observer that counts a process's failed calls by line, and follows what came after the last of them. */
#pragma once

#include "analyzer/heap/heap.h"

typedef struct {
    RowId line;
    StackId stack; /* of the largest call */
    uint64_t calls;
    uint64_t largest_bytes;
} FailedLine;

/* The failed call that a process had to deal with last. Its `size_bytes` is 0 if there was none. */
typedef struct {
    FailureKind kind;
    RowId line;
    uint64_t size_bytes;
    uint64_t time_ns;
    uint64_t live_bytes; /* at that time */
    Weight later;        /* what the other lines allocated afterwards */
    bool was_overcome;   /* its thread tried again from the same stack, and got the memory */
} LastFailure;

typedef struct FailureTracker FailureTracker;

FailureTracker *failure_tracker_new(Heap *heap, uint64_t time_ns);
void failure_tracker_free(FailureTracker *tracker);

/* A new array of FailedLine, in order of first failure; NULL if no call failed. */
GArray *failure_tracker_lines(const FailureTracker *tracker);

LastFailure failure_tracker_last(const FailureTracker *tracker);
