/* What /proc/PID/stat says of a process. Reading it takes no lock on the process's memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char name[16];
    pid_t parent_pid;
    uint64_t start_ticks; /* tells it from an earlier process with its pid */
    uint64_t fault_count;
    uint64_t cpu_ticks;
    uint64_t size_bytes; /* of its address space */
    uint64_t rss_pages;
    uint64_t code_address; /* these two change with an exec; both are 0 if they are hidden from us */
    uint64_t stack_address;
    int wait_status; /* of a zombie; 0 if it is hidden */
    bool is_awake;   /* the one thread that was asked about is runnable, or held up in the kernel */
    bool is_zombie;
    bool is_fork; /* it has not exec'd */
} ProcessStat;

/* Fails if there is no such process. */
bool process_stat_read(pid_t pid, ProcessStat *stat);
