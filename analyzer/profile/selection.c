/* Matches stacks against the texts, and numbers their groups. */
#include "analyzer/profile/selection.h"

#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/stack_search.h"

enum { UNASKED, DROPPED, KEPT };

struct Selection {
    SelectionOptions options;
    Symbolizer *symbolizer;
    StackSearch focus;
    IdMap answers; /* by stack */
    RowIndex groups;
    IdMap row_of_stack; /* where each stack is a group */
    RowId stack_row_count;
    GHashTable *row_of_own_frames; /* GBytes of RowId in `own_lines`, to the group */
    RowIndex own_lines;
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
                             .own_lines = row_index_make(GROUP_LINE)};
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
    GroupKind kind = selection->options.group;
    if (kind == GROUP_FUNCTION || group_kind_is_component(kind))
        return row_index_add(&selection->groups, selection_group_location(selection, stack));
    if (kind == GROUP_STACK && !id_map_get(&selection->row_of_stack, stack))
        id_map_set(&selection->row_of_stack, stack,
                   selection->options.has_own_frames ? group_by_own_frames(selection, stack)
                                                     : ++selection->stack_row_count);
    return id_map_get(&selection->row_of_stack, stack);
}
