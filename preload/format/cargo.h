/*
 * Cargo's own programs are never the subject of a profile, even when the profiled program starts them, as a
 * benchmark starts `cargo metadata`.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

/* The runner sets this to 1. A program of Cargo's makes it 0, so nothing it starts is recorded either. */
#define CARGO_RECORDS_VARIABLE "HEAPPROF_UNDER_CARGO"

static inline bool is_cargos_program(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return strcmp(name, "cargo") == 0 || strcmp(name, "rustc") == 0 || strcmp(name, "rustdoc") == 0 ||
           strcmp(name, "rustup") == 0;
}
