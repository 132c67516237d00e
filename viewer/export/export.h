/* Writes a profile in another tool's format, within a limit of size. */
#pragma once

#include "viewer/export/format.h"

/* Ends in NULL. */
extern const ExportFormat *const export_formats[];

typedef struct {
    const ExportFormat *format;
    Figure figure;
    TreeStyle style;
    uint64_t max_bytes; /* before compression */
    bool is_gzipped;
} ExportOptions;

/*
 * The profile must have cohorts if the format needs them. Returns the caveats that the file's reader should
 * know, which may be "". Fails, having written nothing, if one stack for each line exceeds the limit.
 * A failed write is left in the stream's error flag.
 */
char *export_write(FILE *stream, const Profile *profile, const ExportOptions *options, GError **error);
