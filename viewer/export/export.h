/* Writes a view of a profile in another tool's format, within a limit of size. */
#pragma once

#include "viewer/export/format.h"

/* Ends in NULL. */
extern const ExportFormat *const export_formats[];

/*
 * The profile must have the cells that the format needs. Returns the caveats that the file's reader should
 * know, which may be "". Fails, having written nothing, if even the smallest tree exceeds the limit.
 * A failed write is left in the stream's error flag.
 */
char *export_write(FILE *stream, const View *view, const ExportOptions *options, GError **error);
