/* A living process of the run, and what the companion knows of the program that it now is. */
#pragma once

#include "companion/watch/process_facts.h"
#include "companion/watch/watched_log.h"

typedef enum {
    STANDING_UNDECIDED,  /* it may be about to make a log, or to join one */
    STANDING_RECORDED,   /* it is in a log */
    STANDING_SILENT,     /* a fork of a recorded process, which has not called the allocator */
    STANDING_UNRECORDED, /* it has no recorder */
} Standing;

/* The last reading at some depth. Times here are of the monotonic clock. */
typedef struct {
    uint64_t time_ns; /* 0 if there was none */
    uint64_t rss_bytes;
    uint64_t peak_rss_bytes;
    uint64_t deep_bytes; /* its PSS and its memory files, which can change while RSS does not */
} ReadingMark;

/* An exec starts this afresh. */
typedef struct {
    Standing standing;
    char *path;            /* NULL for a fork, until it is known to be unrecorded */
    uint64_t code_address; /* these two as in ProcessStat, once they have been seen */
    uint64_t stack_address;
    uint64_t first_seen_ns;
    uint64_t first_rss_bytes;
    uint64_t older_peak_bytes; /* the kernel's peak before an attach, which is no part of the run */
    bool is_fork;
    bool has_preload;      /* known once it is unrecorded */
    WatchedLog *log;       /* if it is recorded or silent */
    LoggedProcess *logged; /* if it is recorded, or silent and entered in the log by us */
    ReadingMark latest;
    ReadingMark written;
    ReadingMark deep;
    ReadingMark deep_written;
    uint64_t deep_cost_ns;
    size_t deep_size_bytes; /* of the payload */
} Image;

typedef struct {
    pid_t pid;
    uint32_t own_pid;        /* in its own namespace, and so in logs */
    bool is_own_pid_checked; /* until then it is taken to be `pid` */
    uint32_t own_parent_pid;
    uint64_t born_ns;
    uint64_t seen_ns;
    ProcessStat stat; /* as it was then */
    int exit_handle;
    bool is_counted;   /* all are, but for Cargo and its compilers */
    bool has_changed;  /* its memory, since the last reading */
    WatchedLog *host;  /* takes the facts on it while it has no log: its former program's, or its parent's */
    GArray *fork_pids; /* of its children that were found before an exec; some may have ended */
    Image image;
    uint64_t due_ns; /* these three are the schedule's */
    uint64_t interval_ns;
    GSequenceIter *turn;
} Member;

static inline WatchedLog *member_nearest_log(const Member *member)
{
    return member->image.log ? member->image.log : member->host;
}
