/* Recognises compressed files and archives, which is how logs often travel. */
#pragma once

#include <stddef.h>

/*
 * If a file that starts with these bytes is one, returns a sentence on what it is and how to unpack it, which
 * the caller frees; or else NULL.
 */
char *archive_explain(const char *path, const void *start, size_t start_bytes);
