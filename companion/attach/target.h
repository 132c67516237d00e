/* A running process as seen from outside: whether it can be attached to, its code and its memory. */
#pragma once

#include "companion/attach/allocator_code.h"
#include "companion/attach/unwinder.h"
#include "companion/watch/process_facts.h"

typedef enum { CODE_PROGRAM, CODE_LIBC, CODE_LOADER, CODE_ALLOCATOR, CODE_RECORDER } CodeKind;

typedef struct {
    pid_t pid;
    pid_t live_tid; /* whose folder in /proc describes the process; the first thread may have ended */
    char *name;
    char *label; /* "process 123 (name)", for messages */
    uid_t uid;
    int memory_fd; /* stays with the program image: after an exec it reads nothing */
    LiveProcess *process;
    GArray *kinds; /* CodeKind, for each module */
    GArray
        *allocator_code; /* CodeRange: a linked-in malloc, and the trampolines of any linked-in allocator */
    const LiveModule *libc;
    const LiveModule *recorder; /* NULL until it is loaded */
    uint64_t libc_malloc;
} Target;

/* Stops nothing and changes nothing. An error names the obstacle and its remedy. */
Target *target_open(pid_t pid, GError **error);
void target_close(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_close)

/* Reads the list of modules again. Fails if the process has ended. */
bool target_refresh(Target *target, GError **error);

/* False once the process has ended or become another program. */
bool target_is_alive(const Target *target);

CodeKind target_code_at(const Target *target, uint64_t address);

bool target_read(const Target *target, uint64_t address, void *data, size_t size_bytes);
bool target_write(const Target *target, uint64_t address, const void *data, size_t size_bytes);

/* It serves until the next target_refresh(). */
UnwindSource target_unwind_source(const Target *target);

/* The address of these bytes in the C library's code, or 0. */
uint64_t target_find_in_libc(const Target *target, const void *bytes, size_t size_bytes);

/* A path under which we reach what the process knows as `path`. */
char *target_path(const Target *target, const char *path);

/* Sets the error for a ptrace call that was refused. */
void target_explain_refusal(const Target *target, GError **error);

/* Sets an error of the form "cannot attach to process 123 (name): ...", and returns false. */
bool target_refuse(const Target *target, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
