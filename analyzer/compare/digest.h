/* What is compared of a run: its totals and lines, whether they come from logs or from a saved report. */
#pragma once

#include "analyzer/diagnose/analysis.h"

/* Strings are valid UTF-8, and NULL where unknown. The function is always known. */
typedef struct {
    const char *file;
    uint32_t number; /* 0 if unknown */
    const char *function;
    const char *short_function;
    const char *module;
    const char *source;
    const char *library_call;
    uint64_t values[MAIN_FIGURE_COUNT]; /* all 0 for a line that only calls others */
    RowId row;                          /* among the view's lines; ROW_NONE in a saved report */
} DigestLine;

typedef struct {
    uint64_t bytes;
    const char *process; /* in words; NULL if the run has no other, or it is not known */
    bool has_lines;      /* the lines' peaks are those of this process */
} DigestHigh;

typedef struct {
    GStringChunk *strings;
    const char *name; /* the path that the user gave */
    const char *command;
    const char *executable; /* this, the command and the ending are of the process with the highest RSS */
    const char *allocator;
    const char *verdict; /* NULL if there is none */
    const char *ending;  /* how a run that did not reach its exit ended; else NULL */
    int exit_status;
    bool is_saved;
    bool is_at_exit; /* as profile_is_at_exit() */
    bool is_complete;
    bool is_empty;    /* a whole run with no allocation at all */
    bool is_selected; /* a filter, a focus or a range left allocations out of the totals */
    bool is_rss_lower_bound;
    bool has_suppressions;
    bool is_unexplained;       /* see Diagnosis */
    bool has_peaks_of_largest; /* a report with no verdict for each process took peaks from the highest RSS */
    bool has_first_line_rules; /* of a saved report; see SymbolOptions */
    bool is_peak_elsewhere;    /* the highest heap and the highest RSS are in different processes */
    uint64_t sample_interval_bytes;
    /* The main figures of what passes the filters, the RSS, and with a scan the wastes. Any unknown is 0. */
    uint64_t totals[FIGURE_NONE];
    DigestHigh highest_heap; /* for budgets, which hold for each process; only from logs */
    DigestHigh highest_rss;
    bool has_scan;       /* and no filter, which wastes and holders do not follow */
    GArray *holders;     /* DigestHolder */
    GPtrArray *programs; /* the program_stable_name() of each process */
    GArray *lines;       /* DigestLine */
    GArray *findings;    /* DigestFinding, without the minor ones; only from logs */
    GPtrArray *options;  /* as spelled in a selection */
    GPtrArray *warnings;
} Digest;

typedef struct {
    const char *kind;
    DigestLine place; /* has no figures; all zeroes if no line is to blame */
    uint64_t bytes;
} DigestFinding;

/* Holders with one root and one function are one, so that a moved line changes nothing. */
typedef struct {
    const char *name; /* in words */
    uint64_t retained_bytes;
} DigestHolder;

/* Complete, with no lines. */
Digest *digest_new(const char *name);

/* Callers' lines, which help to pair the others, are there only if the view has inclusive figures. */
Digest *digest_of_analysis(const Analysis *analysis, const char *name);

void digest_free(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)

/* A valid UTF-8 copy that lives as long as the digest. Passes NULL on. */
char *digest_keep(const Digest *digest, const char *text);

/* A line with no figures, whose strings the digest keeps. `location` may be NULL. */
DigestLine digest_line_at(const Digest *digest, const Profile *profile, const Location *location);

/* `name` and `field` may be NULL. `function` is that of the first step. */
void digest_add_holder(Digest *digest, RootKind root, const char *name, const char *field,
                       const char *function, uint64_t retained_bytes);

/* Makes `options` read logs by the definitions that the baseline was saved with. */
void digest_lend_definitions(const Digest *baseline, LoadOptions *options);

/* Notes how a process ended. */
void digest_add_process(Digest *digest, const ProfileProcess *process, bool is_largest);

/* Notes, after all processes, that the range ended first, so that how they ended does not matter. */
void digest_cut_by_range(Digest *digest);

static inline const DigestLine *digest_line(const Digest *digest, guint index)
{
    return &g_array_index(digest->lines, DigestLine, index);
}

static inline bool digest_line_has_place(const DigestLine *line)
{
    return line->file && line->number;
}

/* Whether it has only a module and an offset. */
bool digest_line_is_nameless(const DigestLine *line);

/* Whether it has any figure of its own. */
bool digest_line_allocates(const DigestLine *line);

/* A path's file name without the hash that Cargo gives to tests and benchmarks. The caller frees it. */
char *program_stable_name(const char *path);
