/* Which stacks a view keeps, and the group of each. The answers depend on the stack alone. */
#pragma once

#include "analyzer/symbols/row_index.h"

typedef struct {
    const char *filter;    /* keeps the allocations whose own line mentions this text; may be NULL */
    const char *focus;     /* keeps those with this text anywhere in their stack; may be NULL */
    char **spelled;        /* all the options that shape the figures, each as "--name=value"; may be NULL */
    GroupKind group;       /* rows to make besides the lines */
    bool has_own_frames;   /* stacks that differ only in the frames of libraries are one group */
    bool has_tagged_cells; /* cells of changes tell tags apart; the group must be GROUP_LINE */
} SelectionOptions;

typedef struct Selection Selection;

/* Borrows the symbolizer and the texts. */
Selection *selection_new(Symbolizer *symbolizer, const SelectionOptions *options);
void selection_free(Selection *selection);

const SelectionOptions *selection_options(const Selection *selection);

static inline bool selection_filters(const SelectionOptions *options)
{
    return options->filter || options->focus;
}

bool selection_keeps(Selection *selection, StackId stack);

/* The function, stack, module or crate of a stack that is kept. ROW_NONE for other kinds of group. */
RowId selection_group(Selection *selection, StackId stack);

/* Whether a listing of the user's own frames has `location`, in a stack that is charged to `line`. */
static inline bool selection_is_own_frame(const Location *location, const Location *line)
{
    return location == line || location->code_class == CODE_OWN;
}

/* The location that a stack's group is shown at. */
const Location *selection_group_location(const Selection *selection, StackId stack);

/* The group of a tag or a test, by its name. NULL has one too: that of the blocks with none. */
RowId selection_label_group(Selection *selection, const char *label);

/* The name of such a group. It lives as long as the selection. */
const char *selection_group_label(const Selection *selection, RowId group);

/* The group of the test on a stack, or ROW_NONE. *is_cut says that the frames to tell by are missing. */
RowId selection_test_group(Selection *selection, StackId stack, bool *is_cut);
