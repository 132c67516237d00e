/* One allocator with its settings, and how a replay went under it. */
#pragma once

#include "analyzer/simulate/subject.h"

typedef enum {
    TRIAL_PENDING,
    TRIAL_DONE,
    TRIAL_ABSENT, /* its library is not installed */
    TRIAL_FAILED,
} TrialState;

typedef struct {
    char *name;
    char *allocator;  /* "glibc", "jemalloc", "mimalloc", "tcmalloc" or a path */
    char **libraries; /* the names to try in LD_PRELOAD; none for glibc */
    char *library;    /* the one that loaded */
    char **settings;  /* NAME=VALUE */
    uint64_t trim_interval_ns;
    bool is_as_recorded; /* it has the allocator and the settings of the recording */
    TrialState state;
    char *failure;
    uint64_t peak_rss_bytes;
    uint64_t late_rss_bytes;
    uint64_t page_faults;
} Trial;

/* `text` is a known name or a library's path, then any number of NAME=VALUE words. Fails as a usage error. */
Trial *trial_parse(const char *text, GError **error);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* The recording's own allocator and settings; NULL if that is not one that we know. */
Trial *trial_as_recorded(const Subject *subject);

/* Adds each known allocator, each with the settings that can matter to this subject. */
void trials_add_usual(GPtrArray *trials, const Subject *subject);

/* Sets what depends on the subject: how often to trim, and which trials repeat the recording. */
void trials_fit(GPtrArray *trials, const Subject *subject);

/* NAME=VALUE for all that a user has to set, LD_PRELOAD first. */
char **trial_variables(const Trial *trial);

/* The Debian package of an allocator's library; NULL for a path. */
const char *trial_package(const Trial *trial);
