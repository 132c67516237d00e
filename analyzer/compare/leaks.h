/* The blocks that --no-leaks forbids, which are those of own lines that are live at exit; and --no-lost's. */
#pragma once

#include "analyzer/compare/digest.h"

typedef struct {
    DigestLine line; /* FIGURE_LIVE is its leaked bytes */
    uint64_t blocks;
} Leak;

typedef struct {
    GArray *lines; /* Leak */
    uint64_t bytes;
    uint64_t blocks;
    uint64_t
        runtime_bytes; /* passed over: what libc or Rust's std keeps for itself, such as stdout's buffer */
    uint64_t library_bytes; /* passed over: no own line is in the stack */
    bool has_own_code;      /* some allocation has an own line */
    char *unscanned;        /* for --no-lost: a clause on a process whose exit had no scan; or NULL */
} Leaks;

/* The lines' strings belong to `digest`. `with_runtime` counts the runtime's own blocks as leaks too. */
Leaks leaks_find(const View *view, const Digest *digest, bool with_runtime);

/* The blocks that were lost, whoever's lines made them. */
Leaks leaks_find_lost(const View *view, const Digest *digest);

void leaks_clear(Leaks *leaks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leaks, leaks_clear)
