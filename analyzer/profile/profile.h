/*
 * What some logs say: the read-only result that every report, export and view draws from.
 * Counts are summed over the processes. Peaks are those of the lead process, the one with the highest RSS.
 * Times count from the start of the run. Strings from a log may hold any bytes.
 */
#pragma once

#include "analyzer/history/cohorts.h"
#include "analyzer/load/replay.h"
#include "analyzer/log/log_file.h"
#include "analyzer/rss/memory_history.h"
#include "analyzer/symbols/symbolizer.h"

typedef enum { GROUP_LINE, GROUP_FUNCTION, GROUP_STACK, GROUP_THREAD, GROUP_MODULE } GroupKind;

/* What to analyse. A Profile is made for one such question. */
typedef struct {
    SymbolOptions symbols;
    Range range;
    const char *filter;         /* keeps the allocations whose own line mentions this text; may be NULL */
    const char *focus;          /* keeps those with this text anywhere in their stack; may be NULL */
    GroupKind group;            /* rows to make besides the lines */
    const GArray *suppressions; /* Suppression; may be NULL */
    bool with_inclusive;
    bool with_cohorts;
    Series *series; /* if set, it gains the figures over time; its processes are the profile's */
} ProfileOptions;

typedef struct {
    GroupKind kind;
    const Location *location; /* the own line; NULL for a thread, and where the stack is unknown */
    uint32_t thread;          /* GROUP_THREAD: indexes the profile's threads */
    StackId stack;            /* the stack that made the most of its calls */
    bool has_cut_stack;
    Figures self;
    uint64_t inclusive[MAIN_FIGURE_COUNT]; /* only if the options asked for it */
    Details details; /* lifetimes count a block that is still live up to the end of the range */
} Row;

/* The totals of one stack that allocates, and passes the filters. */
typedef struct {
    StackId stack;
    RowId line;
    Figures figures;
} StackTotal;

typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    const char *name; /* the executable's file name */
    const char *executable;
    const char *command;
    const char *allocator; /* with its version */
    bool is_fork;
    bool is_running;
    bool is_cut_by_range;
    LogEnd end;
    int end_code;
    uint64_t start_ns; /* both within the range */
    uint64_t end_ns;
    uint64_t calls;
    uint64_t bytes;
    uint64_t live_bytes;
    uint64_t peak_bytes;
    uint64_t peak_ns;
    uint64_t peak_rss_bytes;
    bool is_peak_rss_lower_bound; /* it ended unseen, or still runs, and nobody watched from outside */
    uint64_t profiler_bytes;
} ProfileProcess;

typedef struct {
    uint32_t process; /* indexes the profile's processes */
    uint32_t tid;
    const char *name;
    uint64_t calls;
    uint64_t bytes;
} ProfileThread;

/* A program that was started, and left no log. */
typedef struct {
    uint32_t pid; /* 0 if unknown */
    const char *path;
    bool has_preload;
} UnfollowedChild;

typedef struct Diagnosis Diagnosis; /* see analyzer/diagnose/diagnosis.h */

typedef struct {
    StackTable *stacks;
    Symbolizer *symbolizer; /* fills its caches as queries are made */
    GStringChunk *strings;
    bool is_snapshot; /* it borrows the three above from a builder that goes on */
    GroupKind group;
    const char *filter;
    const char *focus;
    char **options;       /* those that shape the figures, each as "--name=value"; may be NULL */
    GArray *suppressions; /* Suppression, with what each hid; the live figures are without that */
    bool has_range;
    bool is_cut_by_range; /* a process ran on past the range, so "live" is not "live at exit" */
    bool is_complete;
    bool has_linked_allocator;
    bool has_reported_blocks;       /* through heapprof.h */
    uint64_t sample_interval_bytes; /* 0 if the figures are exact */
    Figures totals;                 /* whatever the filters are */
    Figures selected;               /* of the allocations that pass the filters; has no maximum */
    uint64_t cut_stack_calls;
    uint64_t start_ns;
    uint64_t end_ns;
    GPtrArray *rows;              /* Row, indexed by RowId; NULL at ROW_NONE */
    GArray *stack_totals;         /* StackTotal */
    GArray *processes;            /* ProfileProcess, in order of their logs */
    uint32_t lead;                /* indexes the processes */
    Timeline timeline;            /* of the lead process */
    MemoryHistory *memory;        /* of the lead process */
    MemoryHistory *parent_memory; /* of the process that forked it, if that one led before; else NULL */
    Diagnosis *diagnosis;         /* of the lead process; NULL until diagnosis_attach() */
    void (*free_diagnosis)(Diagnosis *);
    GArray *phases;      /* Phase, of the lead process */
    GArray *threads;     /* ProfileThread */
    Cohorts *cohorts;    /* only if the options asked for them; their threads index `threads` */
    GArray *unfollowed;  /* UnfollowedChild */
    GPtrArray *warnings; /* sentences; those on why it is not complete come first */
} Profile;

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* A finished profile has at least one process. */
static inline const ProfileProcess *profile_lead(const Profile *profile)
{
    return &g_array_index(profile->processes, ProfileProcess, profile->lead);
}

/* A stack's locations, innermost first, without the profiler's. Returns the root that it ends in. */
StackId profile_stack_locations(const Profile *profile, StackId stack, GPtrArray *locations);

/* The library call that the row's busiest stack went through, such as "push_back"; or NULL. */
const char *profile_row_library_call(const Profile *profile, const Row *row);

/* The text of a location's line, without indentation; NULL if the file cannot be read. */
const char *profile_source_text(const Profile *profile, const Location *location);

typedef enum {
    FATE_EXITED, /* or became another program: either way, it had its chance to free its blocks */
    FATE_KILLED, /* or crashed */
    FATE_OPEN,   /* it ran on past the end of the range or of the log */
} Fate;

Fate process_fate(const ProfileProcess *process);

/* Whether the blocks that are live at the end were so when the run ended. */
bool profile_is_at_exit(const Profile *profile);

static inline const FigureWords *profile_figure_words(const Profile *profile, Figure figure)
{
    return figure_words_at(figure, profile_is_at_exit(profile));
}

/* "line", "function" and so on. */
const char *group_kind_name(GroupKind kind);
