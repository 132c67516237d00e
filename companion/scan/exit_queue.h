/* The companion's side of preload/format/exit_request.h: the processes that wait at their exit for a scan. */
#pragma once

#include "preload/format/exit_request.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct ExitQueue ExitQueue;

typedef struct {
    ExitRequest said; /* by the process, which need not be truthful */
    pid_t pid;        /* by the kernel */
    char *log_path;
} Exit;

/* NULL if the directory cannot hold a FIFO, or if another companion serves the run. */
ExitQueue *exit_queue_open(const char *directory, uint64_t run_id);

/* Whoever still waits goes on. */
void exit_queue_close(ExitQueue *queue);

/* It is readable when a request has come. */
int exit_queue_fd(const ExitQueue *queue);

/* The first request of a process that still waits, or NULL. It stays first until it is taken. */
const Exit *exit_queue_peek(ExitQueue *queue);
Exit *exit_queue_take(ExitQueue *queue);
void exit_free(Exit *exit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exit, exit_free)

bool exit_queue_is_waiting(const ExitQueue *queue, const Exit *exit);
void exit_queue_answer(ExitQueue *queue, const Exit *exit);
