/* A file that a command writes, and that replaces an existing one only once it is whole. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct OutputFile OutputFile;

/*
 * "-" is standard output. A device or a FIFO is written in place. Anything else goes to a temporary file
 * beside it, which is removed if the command fails or is interrupted. A log is never replaced.
 * Only one may be open at a time. Open it before the slow work, so that a bad path fails at once.
 */
OutputFile *output_file_open(const char *path, GError **error);

/* The same for a portable log, which may have a log's name and may replace another portable one. */
OutputFile *output_file_open_portable(const char *path, GError **error);

/* Writes need no checks: a failed one shows when the file is committed. */
FILE *output_file_stream(const OutputFile *output);

/* Closes the stream and puts the file in place, with the permissions of the one that it replaces. */
bool output_file_commit(OutputFile *output, GError **error);

/* Discards what has not been committed. */
void output_file_free(OutputFile *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)
