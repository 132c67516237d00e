/* Reads a set of logs into a Profile, one file at a time. */
#pragma once

#include "analyzer/log/log_set.h"
#include "analyzer/profile/profile.h"

/* Told now and then what share of the work is done, from 0 to 1. */
typedef void ProgressFunction(void *context, double share);

typedef struct {
    const char *process;        /* only the processes with this name or pid; NULL for all */
    ProgressFunction *progress; /* may be NULL */
    void *progress_context;
} LoadOptions;

/* `wanted` is as LoadOptions.process. */
bool process_is_chosen(const char *wanted, const LogInfo *log, const LogProcess *process);

/* A bad log among good ones gives a warning and an incomplete profile. */
Profile *profile_load(const LogSet *logs, const LoadOptions *load, const ProfileOptions *options,
                      GError **error);
