/* What the nodes of a call tree are called: which locations are shown, and which count as the same. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/profile/view.h"

typedef enum { TOWARDS_CALLEES, TOWARDS_CALLERS } CallDirection;

typedef enum {
    SHOW_LIBRARIES, /* all but the allocator */
    SHOW_OWN,
    SHOW_ALL,
    SHOW_ROWS, /* the locations that have a row in the view; only with SAME_LINE_ROW or SAME_FUNCTION_ROW */
} FrameChoice;

typedef enum {
    SAME_LINE,     /* the function, the file and the line */
    SAME_OWN_LINE, /* likewise, but a library's frames go by their function alone */
    SAME_FUNCTION,
    SAME_LINE_ROW, /* as in the rows of a report; these two show no remarks */
    SAME_FUNCTION_ROW,
} FrameIdentity;

typedef struct {
    CallDirection direction;
    FrameChoice shown;
    FrameIdentity identity;
    bool starts_at_own_code; /* towards callees: leaves out the runtime that calls the outermost own frame */
    bool has_full_names;
} TreeStyle;

/* Its strings are the symbolizer's, and may hold control characters. */
typedef struct {
    const Location
        *location; /* one of those that it stands for; NULL for a remark on frames that are missing */
    const char *function;
    const char *file; /* may be NULL */
    uint32_t line;    /* may be 0 */
    const Row *row;   /* with an identity of rows; may be NULL */
    uint32_t index;
} TreeFrame;

typedef struct {
    const View *view;
    TreeStyle style;
    GPtrArray *list;    /* TreeFrame, by index */
    GHashTable *of_key; /* this and the rest are private */
    GPtrArray *runs;
    IdMap run_of_frame;
} TreeFrames;

TreeFrames tree_frames_make(const View *view, TreeStyle style);
void tree_frames_clear(TreeFrames *frames);

/* The `function` of the remarks. */
extern const char remark_on_cut[];
extern const char remark_on_unknown[];
extern const char remark_on_merged[];

/* Each makes the frame if need be. NULL stands for a stack that is unknown. */
const TreeFrame *tree_frames_of_location(TreeFrames *frames, const Location *location);
const TreeFrame *tree_frames_remark(TreeFrames *frames, const char *remark);

/* What a stack's innermost frame shows, in the tree's direction, and then NULL. Valid until the next call. */
const TreeFrame *const *tree_frames_of_stack(TreeFrames *frames, StackId stack);

static inline bool tree_frame_is_own(const TreeFrame *frame)
{
    return frame->location && frame->location->code_class == CODE_OWN;
}
