/* Reads a text file that a person's editor, shell or version control may have re-saved. */
#pragma once

#include <glib.h>

/*
 * Returns the text as valid UTF-8 with no byte order mark, and "\n" for every kind of line ending. The file
 * may be UTF-16, a pipe, or "-" for standard input. Fails if it holds more than `max_bytes`, or is not text.
 * `what` names the kind of file that is wanted, such as "a suppression file".
 */
char *typed_file_read(const char *path, const char *what, size_t max_bytes, GError **error);
