/* What /proc/PID/stat tells of how processes are related. One thread at a time may use this. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t parent;
    bool is_fork;         /* it has run no other program since it was made */
    uint64_t start_ms;    /* by CLOCK_BOOTTIME, rounded down to the kernel's tick */
    uint64_t stack_start; /* a fork has its parent's; 0 for another user's process */
} Kin;

bool kin_read(pid_t pid, Kin *kin);

/* The pid_t of the processes that it made. Those of the last few hundredths of a second may be missing. */
GArray *kin_list_children(pid_t parent);
