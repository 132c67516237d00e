/*
 * The browser's list: a view's rows, and under the open ones their callers or callees. What is open and
 * where the cursor stands are kept by place, so they outlast a change of order or a newer view.
 */
#pragma once

#include "analyzer/profile/call_tree.h"
#include "viewer/tui/columns.h"
#include "viewer/tui/scroll.h"

typedef struct {
    const Location *location;
    const Row *row; /* NULL for library code that has none */
    const uint64_t *figures;
    CallNode *node; /* NULL for a row that is closed */
    uint64_t path;  /* a hash of the places from its row to here */
    int depth;      /* 0 for a row */
    int indent;     /* an only branch stays under its parent, so that a long chain fits the screen */
    bool has_siblings;
    bool is_open;
    bool is_leaf;
} Item;

typedef struct {
    Columns columns;
    GroupKind kind;
    CallDirection direction;
    bool with_libraries;
    GString *search; /* keeps the rows whose place, function or source holds it, in any case */
    Scroll scroll;
    GArray *items; /* Item */
    guint match_count;
    size_t row_count;
    int path_depth;
    CallTree *tree;
    GHashTable *open_paths;
} Outline;

void outline_init(Outline *outline, const View *view, Figure figure, bool is_inclusive, GroupKind kind);
void outline_clear(Outline *outline);

/* NULL if the list is empty. Valid until the list is next made. */
const Item *outline_current(const Outline *outline);

/* Makes the list anew, after a change of order or of the search. */
void outline_arrange(Outline *outline);

/* Likewise after a change of the view, the kind, the direction or the frames shown. */
void outline_reload(Outline *outline);

enum { OUTLINE_LEVELS_AT_ONCE = 64 };

/* Opens the current item, and goes on while there is one branch or, with `follows_greatest`, any. */
void outline_open(Outline *outline, bool follows_greatest);

/* Closes the current item; if it is closed, moves to its parent. */
void outline_close(Outline *outline);
void outline_close_all(Outline *outline);

/* Moves to the row of a location, dropping a search that hides it. Returns false if there is no such row. */
bool outline_go_to(Outline *outline, const Location *location);

/* Whether the text holds the search, in any case. */
bool search_matches(const GString *search, const char *text);
