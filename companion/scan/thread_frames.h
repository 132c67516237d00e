/* Unwinds the copies of the threads' stacks, by the rules in the modules' files. */
#pragma once

#include "companion/attach/unwinder.h"
#include "companion/scan/thread_copies.h"

typedef struct {
    ThreadFrame frame;
    StackId stack; /* this frame and its callers, without the profiler's */
} StackFrame;

/* Returns, for each ThreadCopy, an array of StackFrame with the innermost first. */
GPtrArray *thread_frames_find(const GArray *threads, const RootAreas *areas, FollowerContext *shared);
