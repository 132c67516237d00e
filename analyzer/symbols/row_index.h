/* Decides which locations make one row of a report, and numbers those rows. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

typedef enum {
    GROUP_LINE,
    GROUP_FUNCTION,
    GROUP_STACK,
    GROUP_THREAD,
    GROUP_MODULE,
    GROUP_CRATE,
    GROUP_TAG,
    GROUP_TEST,
    GROUP_KIND_COUNT
} GroupKind;

/* Whether such a row is a whole body of code, with no one place in it. */
static inline bool group_kind_is_component(GroupKind kind)
{
    return kind == GROUP_MODULE || kind == GROUP_CRATE;
}

/* Whether such a row is a name that blocks were given when they began. */
static inline bool group_kind_is_label(GroupKind kind)
{
    return kind == GROUP_TAG || kind == GROUP_TEST;
}

/* "line", "function" and so on. */
const char *group_kind_name(GroupKind kind);

/* Names a row among those of its kind. Ids are dense, from 1. */
typedef uint32_t RowId;
#define ROW_NONE ((RowId)0)

/* What two locations of one row have in common. The strings are interned. */
typedef struct {
    const char *file;
    const char *function;
    const char *crate;
    uint32_t line;
    ModuleId module;
} RowKey;

/* `kind` is that of lines, functions, modules or crates. `location` is NULL for a stack that is unknown. */
RowKey row_key(GroupKind kind, const Location *location);
guint row_key_hash(const void *key);
gboolean row_key_equal(const void *first, const void *second);

typedef struct {
    GroupKind kind;
    GHashTable *rows;              /* RowKey to RowId */
    GPtrArray *locations;          /* by RowId: the first that the row was met with */
    const Location *last_location; /* that was added, and its row; ROW_NONE before the first */
    RowId last_row;
} RowIndex;

RowIndex row_index_make(GroupKind kind);
void row_index_clear(RowIndex *index);

/* The row of a location. If it has none, the first gives ROW_NONE and the second makes one. */
RowId row_index_find(const RowIndex *index, const Location *location);
RowId row_index_add(RowIndex *index, const Location *location);

/* Gives the next id to a row that has been numbered elsewhere. One with no location cannot be found. */
void row_index_put(RowIndex *index, const Location *location);
