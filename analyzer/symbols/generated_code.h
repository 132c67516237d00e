/* Tells the code that a tool or a #[derive] wrote, which the user cannot change in place. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* Whether the path is one that protoc, flatc, moc, a Cargo build script or the like writes to. */
bool generated_code_has_path(const char *path);

/*
 * Whether a location's file says at its head that it is generated, or its line is part of a Rust type with
 * #[derive]. `lines` is the file as it was compiled. If that is NULL, the function's name decides.
 */
bool generated_code_has_location(const Location *location, const char *const *lines, size_t line_count);
