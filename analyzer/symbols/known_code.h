/* What heapprof knows by default about other people's code. Function names are brief unless stated. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* malloc, operator new, __rust_alloc and their like. */
bool known_code_is_allocator(const char *function);

/* The same, or a name like those that the allocators have inside. */
bool known_code_may_be_allocators(const char *function);

/* A well-known wrapper. Names that only look like one count too, unless the code has lines of the user's. */
bool known_code_is_wrapper(const Location *location, bool has_own_lines);

/* Whether the name says that it moves a container to a larger block, as _M_realloc_insert does. */
bool known_code_grows_buffer(const char *function);

/* A system header, or a file of Rust's std or of a dependency. */
bool known_code_is_library_file(const char *path);

/* For code without lines: whether the name belongs to a language's own library. */
bool known_code_is_library_function(const Location *location);
