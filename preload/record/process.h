/* The recorder's life in a process: its start, a fork, an exec, the exit, and attaching and detaching. */
#pragma once

#include "preload/format/attach.h"
#include "preload/sys/compiler.h"
#include "preload/sys/lock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel clears this in a child, so even a fork that skips libc's handlers is noticed. */
typedef struct {
    _Atomic uint64_t epoch; /* a multiple of 2^40; a change sends every lane down the slow path */
    _Atomic uint32_t readiness;
    Lock join_lock;
    uint32_t pid; /* set by fork's handler, since the first to get ready might be a vfork child */
} ForkPage;

typedef struct {
    ForkPage *fork_page;
    uint32_t pid;
    _Atomic uint32_t generation;
    atomic_bool has_threads;
    atomic_bool is_paused; /* the program has asked us to leave out its allocations */
    atomic_bool is_halted; /* a thread is closing the buffers; the others wait outside the hooks */
} Process;

extern INTERNAL Process process;

/* Starts the recorder in a new image or a forked child if need be. Returns whether it records. */
bool process_prepare(void);

/* The same, but a forked child does not join the log. */
void process_get_ready(void);

/*
 * Registers a function that runs once, inside deep_run(), before a preloaded program's first call is
 * recorded. That call can come before any constructor, so the linker collects the list.
 */
typedef void (*StartStep)(void);
#define PROCESS_AT_START(step)                                                                               \
    static const StartStep at_start_##step __attribute__((used, retain, section("start_steps"))) = step

/* Before a fork; log_writer_after_fork_in_parent() must follow. */
void process_prepare_fork(void);

/* In a child, straight after fork. */
void process_note_fork(void);

/* Sleeps while another thread has halted the lanes. It may return early. */
void process_await_halt(void);

/* Sends every lane through lane_enter_slowly() before its next event. */
void process_alert_lanes(void);

/* From now on events are ordered across threads. */
void process_note_threads(void);

/* Drops what we know of modules that have been unloaded. */
void process_note_unloads(void);

/*
 * Ends the process in the log, saves the buffers and lets go of the file. Events that come later are still
 * recorded. Does nothing in a vfork child, which only borrows the process's memory.
 */
void process_finish(uint32_t how, int code);

/* After a process_finish() for an exec that failed. */
void process_resume(void);

/*
 * In a library that was loaded late and does not record: starts a log, and fills in the request's answer.
 * `step` runs before the first call is recorded.
 */
void process_attach(AttachRequest *request, StartStep step);

/* Ends the log of an attach, if there is one, and frees what it can. The hooks then only forward. */
void process_detach(void);
