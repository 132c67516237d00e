/*
 * What a log says about its program and its processes, apart from their events. Times count from the file's
 * start. Strings come from the file and may hold any bytes.
 */
#pragma once

#include "analyzer/base/amounts.h"
#include "preload/format/linked.h"
#include "preload/format/outside.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the header alone says. */
typedef struct {
    uint64_t run_id;
    uint64_t start_monotonic_ns; /* orders and aligns the files of one run */
    uint64_t start_unix_ns;
    uint64_t sample_interval_bytes; /* 0 for an exact log */
    uint64_t keep_bytes;            /* 0 unless it is a bounded log that is still a ring */
    uint32_t page_bytes;
    bool is_running; /* some process can still write to it, or could when it was exported */
    bool is_portable;
    uint64_t next_offset; /* where the file's next log starts, or 0 if it has none */
} LogSummary;

typedef struct {
    uint32_t number; /* by which the log's chunks know it */
    uint32_t pid;
    uint32_t parent_pid;
    bool is_fork;      /* it started with a copy of its parent's heap, which its events do not describe */
    bool is_silent;    /* a fork that made no call, which the companion has entered */
    bool is_replaced;  /* a silent one that went on to make calls, and has a later entry */
    bool is_childless; /* it has ended, and no fork of it is in the log or can still come */
    uint64_t start_ns;
    uint64_t end_ns;      /* of its end, or else of the last thing known of it */
    uint64_t folded_ns;   /* of its last event or reading that a checkpoint stands for; 0 if none does */
    KnownAmount saved_ns; /* see CHUNK_SAVED; unknown if its events cannot be out of step */
    LogEnd end;
    int end_code;
    uint64_t event_count;       /* near enough for a progress bar */
    uint32_t stack_count;       /* a lower bound: the most that one of its threads had defined */
    uint64_t kernel_peak_bytes; /* the highest peak of RSS in its readings, with the profiler's share */
    uint64_t own_reading_ns;    /* of the recorder's latest reading; 0 if it has none */
    bool has_late_reading;      /* a refresh found one that belongs before those of an earlier refresh */
    GPtrArray *scans;           /* HeapScan; NULL if it has none */
} LogProcess;

/* A program that a recorded process started. It was followed if a log of the run has its pid. */
typedef struct {
    uint32_t pid; /* 0 if unknown */
    uint64_t time_ns;
    char *path;
    bool has_preload; /* its environment still named our library */
} LogChild;

/* A module that imports entry points of an allocator which the recorder did not hook. */
typedef struct {
    char *module_path;
    GPtrArray *functions;
} LogUnhooked;

/* An allocator that is linked into a module. All strings but the build id may be "", and never NULL. */
typedef struct {
    uint32_t id;
    LinkedState state; /* any number */
    bool serves_malloc;
    char *module_path;
    char *module_build_id;
    char *allocator;
    char *version;
    char *prefix;
    char *culprit;
} LogLinked;

typedef struct {
    ReapedPayload said;
    uint64_t time_ns;
} LogReaped;

typedef struct {
    WatchedPayload said;
    char *path;
} LogWatched;

/* What parents and the companion saw of processes, which need not be this log's. */
typedef struct {
    GArray *reaped;     /* LogReaped */
    GArray *watched;    /* LogWatched */
    RunPayload run;     /* the latest */
    uint64_t run_ns;    /* 0 if there is none */
    bool has_companion; /* one has written to this log, if only that it has no figures */
} OutsideFacts;

typedef struct {
    char *path;
    LogSummary summary;
    char *executable;
    char *executable_build_id; /* lower-case hex, or NULL */
    char **arguments;          /* NULL-terminated, never NULL */
    char *allocator;           /* "glibc", "jemalloc", "mimalloc", "tcmalloc", or a library's file name */
    char *allocator_version;   /* "" if unknown */
    char **allocator_settings; /* NAME=VALUE for MALLOC_*, GLIBC_TUNABLES, MIMALLOC_* and TCMALLOC_* */
    bool is_malloc_hidden;     /* the program, or an earlier preload, defines malloc, so no call is seen */
    bool is_cut;               /* the recorder gave up before the program ended */
    bool is_damaged;           /* some of its bytes could not be read */
    bool is_buffered;          /* events wait in the program's memory, so a running log has gaps */
    bool is_attached;          /* recording began in a process that already had a heap */
    bool tells_call_facts;     /* it holds failed calls and alignments; an older log does not */
    bool was_paused;           /* through heapprof.h, so some blocks are in no event */
    bool has_reported_blocks;  /* some have RAW_ADDRESS_REPORTED */
    bool missed_preinit;       /* a linked-in allocator was patched only after .preinit_array had run */
    bool is_running_a_guess;   /* some process has no end, and whether it lives cannot be seen from here */
    uint64_t folded_ns;        /* a checkpoint stands for the events before this time; 0 if it has none */
    GArray *processes;         /* LogProcess, in order of start; indices survive a refresh */
    GArray *children;          /* LogChild */
    GArray *unhooked;          /* LogUnhooked */
    GArray *linked;            /* LogLinked */
    GPtrArray *losses;         /* sentences on what is missing and why; reading events can add more */
    GPtrArray *symbols;        /* GBytes: the payloads of CHUNK_SYMBOLS */
    OutsideFacts outside;
} LogInfo;

/* The program's name as it was started, which may be that of a link to it. The caller frees it. */
static inline char *log_info_program_name(const LogInfo *info)
{
    const char *started = info->arguments[0] ? info->arguments[0] + (info->arguments[0][0] == '-') : "";
    /* A program that starts itself again does so through /proc/self/exe. */
    return g_path_get_basename(*started && !g_str_has_prefix(started, "/proc/") ? started : info->executable);
}
