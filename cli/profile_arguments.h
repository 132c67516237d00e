/* The arguments of every subcommand that reads logs: which logs, how to find symbols, and what to count. */
#pragma once

#include "analyzer/diagnose/analysis.h"

#include <argp.h>

/* Starts as PROFILE_ARGUMENTS_INIT. The subcommand sets the group, the cells and `with_inclusive`. */
typedef struct {
    LoadOptions options;
    char **paths;
    GArray *suppressions;
} ProfileArguments;

#define PROFILE_ARGUMENTS_INIT                                                                               \
    {                                                                                                        \
        .options.range.to.time_ns = UINT64_MAX                                                               \
    }

/* An argp child, whose input is a ProfileArguments. It takes the words that its parent leaves as LOGS. */
extern const struct argp profile_argp;

/* The LOGS that were named, or else the default. The caller frees the list and its words. */
char **profile_arguments_paths(const ProfileArguments *arguments);

/* Reads the logs, with progress on a terminal if that takes a while. The result borrows the arguments. */
Analysis *profile_arguments_load(const ProfileArguments *arguments, GError **error);

/* The two halves of that. */
LogSet *profile_arguments_choose(const ProfileArguments *arguments, GError **error);
Analysis *profile_arguments_read(const ProfileArguments *arguments, const LogSet *logs, GError **error);

void profile_arguments_clear(ProfileArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileArguments, profile_arguments_clear)
