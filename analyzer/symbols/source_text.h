/* The lines of one source file. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *const *lines; /* as symbolizer_source() gives them, and then NULL */
    size_t line_count;        /* 0 if `lines` is NULL */
    GHashTable *moved_lines;  /* once the file is known to have changed, its lines by their checksums */
    char *bytes;              /* this and the next are private */
    GPtrArray *all_lines;
} SourceText;

/* Takes over the text, which is valid UTF-8, or NULL for a file that cannot be read. */
SourceText *source_text_new(char *text);

/* Looks beneath `sysroot` first, unless that is NULL. */
SourceText *source_text_read(const char *sysroot, const char *path);
void source_text_free(SourceText *source);

/* Of the file's lines, whatever their endings; NULL if it cannot be read. The caller frees it. */
char *source_text_checksum(const SourceText *source);

/* From now on the file has no lines, as they are not those that were compiled. It must have been read. */
void source_text_mark_changed(SourceText *source);

/* Ignores indentation. It is never 0. */
uint32_t source_line_checksum(const char *line);
