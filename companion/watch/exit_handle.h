/* Learns how a process that is not our child ended, through a pidfd. That takes Linux 6.15. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How many more handles may be open. */
typedef struct {
    unsigned spare_count;
} ExitHandles;

/* Allows none under a seccomp filter, which might kill us for the call, and leaves spare descriptors. */
ExitHandles exit_handles_make(void);

/* Returns -1 if there is none to be had. */
int exit_handle_open(ExitHandles *handles, pid_t pid);

/* Both take -1. The first succeeds only once the process has been waited for. */
bool exit_handle_read(int handle, int *wait_status);
void exit_handle_close(ExitHandles *handles, int handle);
