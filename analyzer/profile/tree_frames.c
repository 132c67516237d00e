/* Interns the frames of a tree, and remembers those of each frame of the stack table. */
#include "analyzer/profile/tree_frames.h"

const char remark_on_cut[] = "(outer frames cut)";
const char remark_on_unknown[] = "(unknown stack)";
const char remark_on_merged[] = "(merged stacks)";

static bool goes_by_rows(const TreeFrames *frames)
{
    return frames->style.identity >= SAME_LINE_ROW;
}

static GroupKind row_kind(const TreeFrames *frames)
{
    return frames->style.identity == SAME_LINE_ROW ? GROUP_LINE : GROUP_FUNCTION;
}

static TreeFrame *intern(TreeFrames *frames, RowKey key, const Location *location)
{
    TreeFrame *frame = g_hash_table_lookup(frames->of_key, &key);
    if (!frame) {
        frame = g_new(TreeFrame, 1);
        *frame = (TreeFrame){location, key.function, key.file, key.line, NULL, frames->list->len};
        g_ptr_array_add(frames->list, frame);
        g_hash_table_insert(frames->of_key, g_memdup2(&key, sizeof key), frame);
    }
    return frame;
}

TreeFrames tree_frames_make(const View *view, TreeStyle style)
{
    TreeFrames frames = {view, style, g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
                         .runs = g_ptr_array_new()};
    uint32_t count = 0;
    const Row *rows = goes_by_rows(&frames) ? view_rows(view, row_kind(&frames), &count) : NULL;
    for (RowId id = ROW_NONE + 1; id < count; id++)
        if (row_has_figures(&rows[id]))
            intern(&frames, row_key(row_kind(&frames), rows[id].location), rows[id].location)->row =
                &rows[id];
    return frames;
}

void tree_frames_clear(TreeFrames *frames)
{
    g_ptr_array_unref(frames->list);
    g_hash_table_unref(frames->of_key);
    g_ptr_array_unref(frames->runs);
    id_map_clear(&frames->run_of_frame);
}

const TreeFrame *tree_frames_remark(TreeFrames *frames, const char *remark)
{
    return intern(frames, (RowKey){.function = remark}, NULL);
}

const TreeFrame *tree_frames_of_location(TreeFrames *frames, const Location *location)
{
    if (goes_by_rows(frames))
        return intern(frames, row_key(row_kind(frames), location), location);
    if (!location)
        return tree_frames_remark(frames, remark_on_unknown);
    TreeStyle style = frames->style;
    bool has_place = location->file && (style.identity != SAME_OWN_LINE || location->code_class == CODE_OWN);
    RowKey key = {.function = style.has_full_names ? location->function : location->short_function,
                  .file = has_place ? location->file : NULL,
                  .line = has_place && style.identity != SAME_FUNCTION ? location->line : 0};
    return intern(frames, key, location);
}

static void add_if_shown(TreeFrames *frames, const Location *location)
{
    CodeClass class = location->code_class;
    FrameChoice shown = frames->style.shown;
    if (class == CODE_PROFILER || (shown == SHOW_OWN && class != CODE_OWN) ||
        (shown == SHOW_LIBRARIES && class == CODE_ALLOCATOR))
        return;
    const TreeFrame *frame = tree_frames_of_location(frames, location);
    if (shown != SHOW_ROWS || frame->row)
        g_ptr_array_add(frames->runs, (void *)frame);
}

const TreeFrame *const *tree_frames_of_stack(TreeFrames *frames, StackId stack)
{
    const Profile *profile = frames->view->profile;
    /* The roots have no frame, and take the first keys. */
    uint32_t key =
        stack < STACK_FIRST ? stack : STACK_FIRST + stack_table_stacks(profile->stack_table)[stack].frame;
    if (!id_map_get(&frames->run_of_frame, key)) {
        id_map_set(&frames->run_of_frame, key, frames->runs->len + 1);
        size_t count = 0;
        const Location *locations =
            stack < STACK_FIRST ? NULL : symbolizer_resolve(profile->symbolizer, key - STACK_FIRST, &count);
        for (size_t i = 0; i < count; i++)
            add_if_shown(frames, &locations[frames->style.direction == TOWARDS_CALLERS ? i : count - 1 - i]);
        if (stack != STACK_ROOT && stack < STACK_FIRST && !goes_by_rows(frames))
            g_ptr_array_add(
                frames->runs,
                (void *)tree_frames_remark(frames, stack == STACK_CUT ? remark_on_cut : remark_on_unknown));
        g_ptr_array_add(frames->runs, NULL);
    }
    return (const TreeFrame *const *)&frames->runs->pdata[id_map_get(&frames->run_of_frame, key) - 1];
}
