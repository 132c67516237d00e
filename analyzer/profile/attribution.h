/* Decides which rows a stack's allocations belong to, and makes those rows. */
#pragma once

#include "analyzer/profile/profile.h"

/* What makes two locations the same row. The strings are interned. */
typedef struct {
    GroupKind kind;
    uint32_t line;
    ModuleId module;
    const char *file;
    const char *function;
} RowKey;

RowKey row_key(GroupKind kind, const Location *location);
guint row_key_hash(const void *data);
gboolean row_key_equal(const void *first, const void *second);

typedef struct Attribution Attribution;

/* Adds rows to `profile`, whose grouping and filters it follows, after any that it has. */
Attribution *attribution_new(Profile *profile);
void attribution_free(Attribution *attribution);

StackRows attribution_rows_of_stack(Attribution *attribution, StackId stack);

/* The line, function or module row of a location. Without `may_add`, ROW_NONE if there is none yet. */
RowId attribution_row_of_location(Attribution *attribution, GroupKind kind, const Location *location,
                                  bool may_add);

/* A row that is shared with nothing. */
RowId attribution_add_row(Attribution *attribution, GroupKind kind, const Location *location);

static inline bool location_has_line(const Location *location)
{
    return location->file && location->line;
}

static inline Row *profile_row(const Profile *profile, RowId row)
{
    return g_ptr_array_index(profile->rows, row);
}
