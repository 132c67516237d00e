/* Matches stacks against the texts, and numbers their groups. */
#include "analyzer/profile/selection.h"

#include "analyzer/base/turns.h"
#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/stack_search.h"
#include "analyzer/symbols/test_names.h"

enum { UNASKED, DROPPED, KEPT };

enum { UNLABELLED_ROW = ROW_NONE + 1, MAX_LABELS = 1 << 16 };
#define FURTHER_LABELS "(all further ones)"

struct Selection {
    SelectionOptions options;
    Symbolizer *symbolizer;
    StackSearch focus;
    IdMap answers; /* by stack */
    RowIndex groups;
    IdMap row_of_stack; /* where each stack is a group, or tells its test */
    RowId stack_row_count;
    GHashTable *row_of_own_frames; /* GBytes of RowId in `own_lines`, to the group */
    RowIndex own_lines;
    GPtrArray *labels; /* by group, from UNLABELLED_ROW on */
    GHashTable *row_of_label;
    TestNames *tests;
};

static bool mentions(const Location *location, const char *text)
{
    if (strstr(location->function, text))
        return true;
    if (!location->file)
        return strstr(location->module_path, text);
    g_autofree char *place = g_strdup_printf("%s:%u", location->file, location->line);
    /* "parse.c:12" names one line, and not line 120 too. */
    const char *colon = strrchr(text, ':');
    return colon && g_ascii_isdigit(colon[1]) ? g_str_has_suffix(place, text) : strstr(place, text) != NULL;
}

static bool is_in_focus(const void *text, const Location *location)
{
    return location->code_class != CODE_PROFILER && mentions(location, text);
}

Selection *selection_new(Symbolizer *symbolizer, const SelectionOptions *options)
{
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){*options,
                             symbolizer,
                             .focus = {is_in_focus, .context = options->focus},
                             .groups = row_index_make(options->group),
                             .row_of_own_frames = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                                        (GDestroyNotify)g_bytes_unref, NULL),
                             .own_lines = row_index_make(GROUP_LINE),
                             .labels = g_ptr_array_new_with_free_func(g_free),
                             .row_of_label = g_hash_table_new(g_str_hash, g_str_equal),
                             .tests = options->group == GROUP_TEST ? test_names_new(symbolizer) : NULL};
    g_ptr_array_set_size(selection->labels, UNLABELLED_ROW + 1);
    return selection;
}

void selection_free(Selection *selection)
{
    stack_search_clear(&selection->focus);
    id_map_clear(&selection->answers);
    row_index_clear(&selection->groups);
    id_map_clear(&selection->row_of_stack);
    g_hash_table_unref(selection->row_of_own_frames);
    row_index_clear(&selection->own_lines);
    g_hash_table_unref(selection->row_of_label);
    g_ptr_array_unref(selection->labels);
    test_names_free(selection->tests);
    g_free(selection);
}

const SelectionOptions *selection_options(const Selection *selection)
{
    return &selection->options;
}

static bool passes_filter(const Selection *selection, StackId stack)
{
    const char *text = selection->options.filter;
    const Location *location = own_line_find(selection->symbolizer, stack);
    if (!location)
        return false;
    const char *source = symbolizer_source_text(selection->symbolizer, location);
    return mentions(location, text) || (source && strstr(source, text));
}

bool selection_keeps(Selection *selection, StackId stack)
{
    const SelectionOptions *options = &selection->options;
    if (!selection_filters(options))
        return true;
    turn_take();
    if (id_map_get(&selection->answers, stack) == UNASKED) {
        bool is_kept = (!options->focus ||
                        stack_search_find(&selection->focus, selection->symbolizer, stack).location) &&
                       (!options->filter || passes_filter(selection, stack));
        id_map_set(&selection->answers, stack, is_kept ? KEPT : DROPPED);
    }
    return id_map_get(&selection->answers, stack) == KEPT;
}

const Location *selection_group_location(const Selection *selection, StackId stack)
{
    if (selection->options.group == GROUP_CRATE)
        return own_line_find_beyond_std(selection->symbolizer, stack)
                   ?: own_line_find(selection->symbolizer, stack);
    /* The module of the own line would nearly always be the program. The caller's tells more. */
    return selection->options.group == GROUP_MODULE ? own_line_find_caller(selection->symbolizer, stack)
                                                    : own_line_find(selection->symbolizer, stack);
}

static RowId group_by_own_frames(Selection *selection, StackId stack)
{
    const Location *line = own_line_find(selection->symbolizer, stack);
    const StackNode *nodes = stack_table_stacks(symbolizer_stacks(selection->symbolizer));
    GByteArray *lines = g_byte_array_new();
    for (; stack >= STACK_FIRST; stack = nodes[stack].parent) {
        size_t count = 0;
        const Location *location = symbolizer_resolve(selection->symbolizer, nodes[stack].frame, &count);
        for (; count--; location++) {
            /* Whether a frame is a wrapper can turn out later, so only what its name says may count here. */
            if (location != line && location->class_by_name != CODE_OWN)
                continue;
            RowId row = row_index_add(&selection->own_lines, location);
            g_byte_array_append(lines, (const guint8 *)&row, sizeof row);
        }
    }
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(lines);
    RowId group = GPOINTER_TO_UINT(g_hash_table_lookup(selection->row_of_own_frames, key));
    if (group == ROW_NONE) {
        group = ++selection->stack_row_count;
        g_hash_table_insert(selection->row_of_own_frames, g_steal_pointer(&key), GUINT_TO_POINTER(group));
    }
    return group;
}

RowId selection_group(Selection *selection, StackId stack)
{
    turn_take();
    GroupKind kind = selection->options.group;
    if (group_kind_is_label(kind))
        return ROW_NONE;
    if (kind == GROUP_FUNCTION || group_kind_is_component(kind))
        return row_index_add(&selection->groups, selection_group_location(selection, stack));
    if (kind == GROUP_STACK && !id_map_get(&selection->row_of_stack, stack))
        id_map_set(&selection->row_of_stack, stack,
                   selection->options.has_own_frames ? group_by_own_frames(selection, stack)
                                                     : ++selection->stack_row_count);
    return id_map_get(&selection->row_of_stack, stack);
}

RowId selection_label_group(Selection *selection, const char *label)
{
    if (!label)
        return UNLABELLED_ROW;
    turn_take();
    if (g_hash_table_size(selection->row_of_label) >= MAX_LABELS &&
        !g_hash_table_contains(selection->row_of_label, label))
        label = FURTHER_LABELS;
    RowId group = GPOINTER_TO_UINT(g_hash_table_lookup(selection->row_of_label, label));
    if (group == ROW_NONE) {
        group = selection->labels->len;
        g_ptr_array_add(selection->labels, g_strdup(label));
        g_hash_table_insert(selection->row_of_label, selection->labels->pdata[group],
                            GUINT_TO_POINTER(group));
    }
    return group;
}

const char *selection_group_label(const Selection *selection, RowId group)
{
    return selection->labels->pdata[group];
}

RowId selection_test_group(Selection *selection, StackId stack, bool *is_cut)
{
    turn_take();
    RowId group = id_map_get(&selection->row_of_stack, stack);
    if (group != ROW_NONE)
        return group;
    const char *name = test_names_find(selection->tests, stack);
    *is_cut = !name && test_names_is_cut(selection->tests, stack);
    if (name)
        id_map_set(&selection->row_of_stack, stack, group = selection_label_group(selection, name));
    return group;
}
