/*
 * What some logs say, whatever is filtered or grouped later. It never changes once it is made.
 * Counts are summed over the processes. Peaks are those of one process: see `peaking`.
 * Times count from the start of the run. Strings from a log may hold any bytes.
 */
#pragma once

#include "analyzer/history/history.h"
#include "analyzer/log/log_file.h"
#include "analyzer/profile/failure_tracker.h"
#include "analyzer/profile/mapping_tracker.h"
#include "analyzer/profile/scans.h"
#include "analyzer/profile/suppressions.h"
#include "analyzer/rss/rss_point.h"

/* A line, or a group of blocks. */
typedef struct {
    Figures self;
    uint64_t inclusive[MAIN_FIGURE_COUNT]; /* only if a view was asked for it; read it from there */
    Details details; /* lifetimes count a block that is still live up to the end of the range */
    GroupKind kind;
    RowId id;                 /* that of a thread's row is one more than its index in the profile */
    StackId stack;            /* the stack that made the most of its calls */
    const Location *location; /* that stack's own line; NULL for a thread, and where the stack is unknown */
    const char *label;        /* of a tag or a test; NULL for the blocks that have none */
    bool has_cut_stack;
} Row;

static inline int64_t row_gain_bytes(const Row *row)
{
    return (int64_t)(row->self.live_bytes - row->details.start_live_bytes);
}

/* The totals of one stack that allocates. */
typedef struct {
    Figures figures;
    StackId stack;
    RowId line;
} StackTotal;

typedef struct {
    uint64_t time_ns;
    const char *name;
} Phase;

/* The time between two readings, and the RSS at each. The first is 0 if the gap began with the process. */
typedef struct {
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t from_bytes;
    uint64_t to_bytes;
} ReadingGap;

typedef struct {
    uint64_t run_id;
    uint64_t run_start_unix_ns; /* 0 if unknown */
    uint64_t
        born_ns; /* on the monotonic clock; with the run and the pid, it tells the process from all others */
    uint32_t pid;
    uint32_t parent_pid;
    const char *name; /* as it was started */
    const char *executable;
    const char *command;
    const char *allocator;          /* that gave the most bytes, with its version */
    const char *other_allocators;   /* a line of that kind for each */
    const char *jemalloc_variable;  /* what a linked-in one calls MALLOC_CONF; or NULL */
    const char *unseen_heap;        /* sentences on an allocator whose calls are missing; or NULL */
    const char *allocator_settings; /* a line of NAME=VALUE for each; see LogInfo */
    bool is_fork;
    bool has_older_heap;   /* it was forked or attached to */
    bool has_known_parent; /* it was forked, and `inherited_live_bytes` is known */
    bool is_log_cut;       /* the log stopped early, so nothing later is known of its heap */
    bool is_running;
    bool is_cut_by_range;
    bool is_peak_rss_lower_bound; /* it may have grown after the last reading */
    LogEnd end;
    int end_code;
    uint64_t start_ns; /* both within the range */
    uint64_t end_ns;
    uint64_t folded_ns;        /* a checkpoint stands for its events up to then; 0 if none does */
    uint64_t last_waypoint_ns; /* of that checkpoint, within the range */
    uint64_t calls;
    uint64_t bytes;
    uint64_t live_bytes;
    uint64_t peak_bytes;
    uint64_t peak_ns;
    uint64_t peak_rss_bytes;
    uint64_t profiler_bytes;
    const ForkCopies *copies; /* NULL if none was seen */
    ProcessScans scans;
    ReadingGap longest_gap;          /* of those across which RSS moved much; all 0 if there was none */
    uint64_t inherited_live_bytes;   /* what its ancestors had live at the fork */
    const GArray *failed_lines;      /* FailedLine; NULL if no call failed */
    const LastFailure *last_failure; /* for the rules; NULL afterwards, or if there was none */
    uint32_t first_thread;           /* indexes the profile's threads */
    /* The lead has these, and its runners-up if they were asked for. Else they are NULL. */
    const History *history;      /* but the peaking process has one, and all do if cells were asked for */
    const GPtrArray *rss_points; /* RssPoint; maybe none */
    const GArray *phases;        /* Phase */
    const GArray *mapped_stacks; /* MappedStack */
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
    /* The rest is known only if a recorded parent waited for it, or the companion watched it. */
    uint32_t parent_pid;     /* 0 if unknown */
    uint64_t peak_rss_bytes; /* 0 if unknown; it can be that of an unrecorded descendant */
    bool is_peak_rss_lower_bound;
    bool is_running; /* when it was last seen */
    LogEnd end;
    int end_code;
} UnfollowedChild;

/* The memory of the run as a whole, as the companion read it from time to time. */
typedef struct {
    uint64_t peak_bytes;    /* the highest sum of PSS, less the profiler's share; 0 if unknown */
    uint32_t process_count; /* in that sum */
    bool has_companion;     /* even if it could read no process */
    bool has_group;         /* a control group, which may hold other processes too */
    bool has_kill_count;
    uint64_t group_peak_bytes;  /* its highest use, less the caches that the kernel can drop */
    uint64_t group_limit_bytes; /* 0 for none */
    uint32_t group_kill_count;  /* for lack of memory, during the run */
} RunMemory;

typedef struct {
    const StackTable *stack_table;
    Symbolizer *symbolizer; /* fills its caches as queries are made */
    bool has_range;
    bool has_some_processes; /* the user chose them */
    bool is_cut_by_range;    /* a process ran on past the range, so "live" is not "live at exit" */
    bool is_complete;
    bool lacks_call_facts;          /* some log is too old to tell of failed calls and alignments */
    bool is_watched;                /* the companion read the run from outside */
    uint64_t sample_interval_bytes; /* 0 if the figures are exact */
    uint64_t start_ns;
    uint64_t end_ns;
    Figures totals;
    const HolderTree *holders; /* of all the processes that were scanned; NULL if none was */
    Waste waste;               /* likewise, less what is suppressed */
    RunMemory run;
    uint64_t cut_stack_calls;
    const Row *lines; /* by RowId, so the first is unused; a line that only maps memory has no figures */
    const StackTotal *stacks;
    const ProfileProcess *processes; /* at least one, in order of their logs */
    const ProfileThread *threads;
    const UnfollowedChild *unfollowed;
    const Suppression *suppressions; /* with what each hid; the live figures are without that */
    const char *const *warnings;     /* sentences; those on why it is not complete come first */
    uint32_t line_count;
    uint32_t stack_count;
    uint32_t process_count;
    uint32_t thread_count;
    uint32_t unfollowed_count;
    uint32_t suppression_count;
    uint32_t warning_count;
    /* These index the processes. */
    uint32_t lead;    /* has the worst finding, or else is the largest */
    uint32_t largest; /* has the highest RSS */
    uint32_t peaking; /* has the highest heap peak */
} Profile;

static inline const ProfileProcess *profile_lead(const Profile *profile)
{
    return &profile->processes[profile->lead];
}

static inline const ProfileProcess *profile_largest(const Profile *profile)
{
    return &profile->processes[profile->largest];
}

static inline const ProfileProcess *profile_peaking(const Profile *profile)
{
    return &profile->processes[profile->peaking];
}

/* NULL for ROW_NONE. */
static inline const Row *profile_line(const Profile *profile, RowId row)
{
    return row != ROW_NONE ? &profile->lines[row] : NULL;
}

/* An axis that holds the whole run in at most `most_buckets`, and is as coarse as that of any history. */
TimeAxis profile_axis(const Profile *profile, uint64_t most_buckets);

/* A stack's locations, innermost first, without the profiler's. Returns the root that it ends in. */
StackId profile_stack_locations(const Profile *profile, StackId stack, GPtrArray *locations);

/* The library call that the row's busiest stack went through, such as "push_back"; or NULL. */
const char *profile_row_library_call(const Profile *profile, const Row *row);

static inline const char *profile_source_text(const Profile *profile, const Location *location)
{
    return symbolizer_source_text(profile->symbolizer, location);
}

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
