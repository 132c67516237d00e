/* Runs a program to its end, and passes on the signals that are sent to us. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int wait_status;
    uint64_t monotonic_ns;
    GArray *rss_readings; /* OutsideReading */
    /*
     * The kernel's exact peak over the process's whole life, which takes in the programs that it was before
     * an exec and the children that it waited for. 0 if it might be our own, inherited through fork.
     */
    uint64_t lifetime_peak_rss_bytes;
} ChildEnd;

/*
 * The program inherits our descriptors, signal mask, signal dispositions and process group.
 * Returns 0, or the errno that kept it from starting.
 */
int child_run(char **command, char **environment, ChildEnd *end);
void child_end_clear(ChildEnd *end);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChildEnd, child_end_clear)

/* Returns the program's exit status, or if a signal ended it, ends this process by the same one. */
int child_pass_on_status(int wait_status);
