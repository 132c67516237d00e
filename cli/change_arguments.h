/* What `diff` and `check` share: how their output looks, and reading a run that is logs or a saved report. */
#pragma once

#include "analyzer/compare/digest.h"
#include "cli/profile_arguments.h"

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON, FORMAT_BENCHER } ChangeFormat;

typedef struct {
    ChangeFormat format;
    ChangeFormat last_format; /* the command sets the last one that it writes */
    bool has_top;
    size_t top;
} ChangeArguments;

/* An argp child, whose input is a ChangeArguments. */
extern const struct argp change_argp;

/* How many lines to list: --top, or else all in JSON and `usual` in the other formats. */
size_t change_arguments_top(const ChangeArguments *arguments, size_t usual);

/* Reads one log, directory of logs or saved report. A report must have been saved with the same filters. */
Digest *digest_load(const char *path, const ProfileArguments *arguments, GError **error);
