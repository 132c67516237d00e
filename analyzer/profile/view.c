/* Picks a profile's stacks, and completes the rows that they count towards. */
#include "analyzer/profile/view.h"

#include "analyzer/profile/inclusive.h"
#include "analyzer/profile/row_places.h"

typedef struct {
    View view;
    const Selection *selection;
    GArray *lines;
    GArray *groups;
    GArray *stacks; /* NULL if they are the profile's */
    GPtrArray *warnings;
    char *own_warning;
} OwnedView;

static void choose_stacks(OwnedView *owned, Selection *selection)
{
    View *view = &owned->view;
    const Profile *profile = view->profile;
    if (view_is_filtered(view))
        owned->stacks = g_array_new(FALSE, FALSE, sizeof(StackTotal));
    for (uint32_t i = 0; i < profile->stack_count; i++) {
        if (!selection_keeps(selection, profile->stacks[i].stack))
            continue;
        figures_add(&view->totals, &profile->stacks[i].figures);
        if (owned->stacks)
            g_array_append_vals(owned->stacks, &profile->stacks[i], 1);
    }
    view->totals.max_live_bytes = 0;
    view->stacks = owned->stacks ? (const StackTotal *)(void *)owned->stacks->data : profile->stacks;
    view->stack_count = owned->stacks ? owned->stacks->len : profile->stack_count;
}

static GArray *number_rows(GArray *rows, guint least_count, GroupKind kind)
{
    g_array_set_size(rows, MAX(rows->len, least_count));
    for (RowId id = 0; id < rows->len; id++) {
        g_array_index(rows, Row, id).kind = kind;
        g_array_index(rows, Row, id).id = id;
    }
    return rows;
}

static void make_rows(OwnedView *owned, Selection *selection, SelectedRows rows)
{
    View *view = &owned->view;
    const Profile *profile = view->profile;
    GroupKind kind = view->selection.group;
    owned->lines = number_rows(g_array_ref(rows.lines), profile->line_count, GROUP_LINE);
    owned->groups = number_rows(g_array_ref(rows.groups), 1, kind);
    for (RowId id = ROW_NONE + 1; id < profile->line_count; id++)
        g_array_index(owned->lines, Row, id).location = profile->lines[id].location;
    view->cut_stack_calls = !view_is_filtered(view)
                                ? profile->cut_stack_calls
                                : row_places_fill((Row *)(void *)owned->lines->data, owned->lines->len,
                                                  view->stacks, view->stack_count, profile->symbolizer, NULL);
    for (RowId id = ROW_NONE + 1; group_kind_is_label(kind) && id < owned->groups->len; id++)
        g_array_index(owned->groups, Row, id).label = selection_group_label(selection, id);
    if (kind != GROUP_LINE && kind != GROUP_THREAD && !group_kind_is_label(kind))
        row_places_fill((Row *)(void *)owned->groups->data, owned->groups->len, view->stacks,
                        view->stack_count, profile->symbolizer, selection);
}

/* The symbolizer passes over system packages with no lines, which matter only if they lead the report. */
static char *describe_lineless_leader(const View *view)
{
    const Row *leader = NULL;
    for (const Row *row = view->lines + 1; row < view->lines + view->line_count; row++) {
        if (row->location && row->location->code_class == CODE_OWN && location_has_line(row->location))
            return NULL;
        if (row_allocates(row) && (!leader || row->self.calls > leader->self.calls))
            leader = row;
    }
    if (!leader || !leader->location || location_has_line(leader->location) ||
        leader->location->module == MODULE_NONE)
        return NULL;
    return g_strdup_printf(
        "%s has no line information here. Install its debug symbols (on Debian, the -dbgsym "
        "package), or set DEBUGINFOD_URLS.",
        leader->location->module_path);
}

static const char *describe_missing_labels(const View *view)
{
    for (uint32_t i = 0; i < view->group_count; i++)
        if (view->groups[i].label)
            return NULL;
    if (view->selection.group == GROUP_TAG && !view_is_filtered(view))
        return "no allocation has a tag; set one with heapprof::tag() in Rust, or heapprof_tag() of "
               "heapprof.h";
    if (view->selection.group == GROUP_TEST && !view_is_filtered(view))
        return "no allocation was made in a #[test] or #[bench] that has symbols; try 'cargo heapprof test'";
    return NULL;
}

static void gather_warnings(OwnedView *owned)
{
    View *view = &owned->view;
    const GPtrArray *problems = symbolizer_problems(view->profile->symbolizer);
    owned->warnings = g_ptr_array_new();
    for (uint32_t i = 0; i < view->profile->warning_count; i++)
        g_ptr_array_add(owned->warnings, (void *)view->profile->warnings[i]);
    for (guint i = 0; i < problems->len; i++)
        g_ptr_array_add(owned->warnings, problems->pdata[i]);
    if (!problems->len && (owned->own_warning = describe_lineless_leader(view)))
        g_ptr_array_add(owned->warnings, owned->own_warning);
    if (describe_missing_labels(view))
        g_ptr_array_add(owned->warnings, (void *)describe_missing_labels(view));
    view->warnings = (const char *const *)owned->warnings->pdata;
    view->warning_count = owned->warnings->len;
}

View *view_new(const Profile *profile, Selection *selection, SelectedRows rows, bool with_inclusive)
{
    OwnedView *owned = g_new(OwnedView, 1);
    *owned = (OwnedView){.view = {profile, .selection = *selection_options(selection),
                                  .highest_peak_bytes = rows.highest_peak_bytes},
                         .selection = selection};
    View *view = &owned->view;
    choose_stacks(owned, selection);
    make_rows(owned, selection, rows);
    if (with_inclusive)
        inclusive_fill(profile->symbolizer, view->stacks, view->stack_count, owned->lines, owned->groups);
    view->lines = (const Row *)(void *)owned->lines->data;
    view->line_count = owned->lines->len;
    view->groups = (const Row *)(void *)owned->groups->data;
    view->group_count = owned->groups->len;
    gather_warnings(owned);
    return view;
}

const char *view_tag(const View *view, RowId tag)
{
    return selection_group_label(((const OwnedView *)view)->selection, tag);
}

void view_free(View *view)
{
    OwnedView *owned = (OwnedView *)view;
    if (!owned)
        return;
    g_array_unref(owned->lines);
    g_array_unref(owned->groups);
    g_clear_pointer(&owned->stacks, g_array_unref);
    g_ptr_array_unref(owned->warnings);
    g_free(owned->own_warning);
    g_free(owned);
}
