/* Turns frames into functions and source lines, and says whose code each one is. */
#pragma once

#include "analyzer/base/allocator.h"
#include "analyzer/log/stack_table.h"

#include <stdbool.h>

/* Every list is NULL or NULL-terminated. The symbolizer keeps its own copy. */
typedef struct {
    const char *sysroot;
    char **debug_dirs;
    char **source_maps; /* OLD=NEW path prefixes */
    char **own;         /* patterns of paths, functions or modules that are the user's code */
    char **not_own;     /* patterns that are not */
    char **wrappers;    /* patterns of further allocation wrappers */
    bool no_default_wrappers;
    bool has_first_line_rules; /* generated code is the user's, and std's frames are like any library's */
} SymbolOptions;

typedef enum {
    CODE_OWN,
    CODE_WRAPPER,   /* xmalloc and its like */
    CODE_LIBRARY,   /* libc, libstdc++, system headers, Rust's std, registry crates, generated code */
    CODE_ALLOCATOR, /* malloc, operator new, __rust_alloc and what they call */
    CODE_PROFILER,  /* never shown */
} CodeClass;

typedef enum { LANGUAGE_UNKNOWN, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST } Language;

/* Strings are valid UTF-8 and interned: equal ones are the same pointer, for the symbolizer's life. */
typedef struct {
    const char *function;       /* demangled, with no hash; "module+0xoffset" if it has no name */
    const char *short_function; /* the same without parameters and template arguments */
    const char *file;           /* normalised; NULL if unknown */
    uint32_t line;              /* 0 if unknown */
    const char *crate;          /* as in a `use`; NULL for code that is in no Rust crate */
    const char *module_path;    /* "" for code outside every module */
    ModuleId module;
    uint64_t file_address;   /* as in its Frame */
    CodeClass class_by_name; /* as far as the frame alone tells */
    CodeClass code_class;    /* the same, but CODE_WRAPPER once own_line_find() has looked past it */
    Language language;
    bool is_inlined;
} Location;

static inline bool location_has_line(const Location *location)
{
    return location->file && location->line;
}

/* Where there are no lines, a function is one. Either may be NULL. */
static inline bool location_is_same_line(const Location *a, const Location *b)
{
    if (!a || !b || location_has_line(a) != location_has_line(b))
        return a == b;
    return location_has_line(a) ? a->file == b->file && a->line == b->line : a->function == b->function;
}

typedef struct Symbolizer Symbolizer;

/* Borrows `stacks`, which may go on growing. Modules are opened on first use. */
Symbolizer *symbolizer_new(const StackTable *stacks, const SymbolOptions *options);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

const StackTable *symbolizer_stacks(const Symbolizer *symbolizer);

/* Whether one of a log's Modules is code that the user built. If none is, its libraries count as own code. */
bool symbolizer_has_user_code(Symbolizer *symbolizer, const GList *modules);

/* A frame's locations, innermost inlined one first; at least one. They live as long as the symbolizer. */
const Location *symbolizer_resolve(Symbolizer *symbolizer, FrameId frame, size_t *count);

/*
 * The library call that the user's line went through, as the user would write it: "format!", "push_back".
 * `callees` are the locations inside the own line, outermost first. NULL for a direct call of the allocator.
 */
const char *symbolizer_library_call(Symbolizer *symbolizer, const Location *own,
                                    const Location *const *callees, size_t callee_count);

/* A source file's lines without their endings, as valid UTF-8; NULL if it cannot be read. */
const char *const *symbolizer_source(Symbolizer *symbolizer, const char *file, size_t *line_count);

/* Whether a log's checksum shows that the file is not what was compiled. It then has no lines. */
bool symbolizer_source_has_changed(Symbolizer *symbolizer, const char *file);

/* The text of a location's line, without indentation; NULL if there is no location, line or file. */
const char *symbolizer_source_text(Symbolizer *symbolizer, const Location *location);

/* Sentences on what is wrong with the modules met so far, each with its remedy; the gravest first. */
const GPtrArray *symbolizer_problems(Symbolizer *symbolizer);

/* Whether a binary has been overwritten since it was opened, so that what was read of it may be wrong. */
bool symbolizer_has_overwritten_file(const Symbolizer *symbolizer);
