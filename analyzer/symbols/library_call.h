/* Names the library call behind an allocation as the user wrote it. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/*
 * `callee` is the outermost location inside the user's line, and `source_line` that line's text, or "".
 * Returns a new string, or NULL if the line calls the allocator itself.
 */
char *library_call_name(const Location *callee, const char *source_line);

/* The few words of a line that library_call_name() looks for, which serve it as well as the line. */
char *library_call_clues(const char *source_line);
